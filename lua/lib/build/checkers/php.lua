-- PHP's syntax.

-- With short tags, `<?xml` in a template would open code.
---@type build.Tool
return { argv = { "php", "-n", "-d", "short_open_tag=0", "-l", "{file}" }, quick = true }
