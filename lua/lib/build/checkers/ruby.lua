-- Ruby's syntax.

---@type build.Tool
return { unless = "rubocop", argv = { "ruby", "-W0", "-c", "{file}" }, quick = true }
