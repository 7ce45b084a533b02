-- Tells a source text's code from its comments and strings, well enough for a lint. One pass, so it is linear.
local M = {}

---@class source.Syntax
---@field special string A pattern for the characters that may open a comment or a string.
---@field line table<string, true> What starts a comment that ends with its line.
---@field blocks table<string, string> What ends a comment, by what starts it.
---@field long string The quotes whose strings may span lines, besides tripled ones.

---@class source.Literal
---@field first integer Its opening quote.
---@field last integer Its closing quote.
---@field body string

---Each copy has the original's lines.
---@class source.Parts
---@field text string Without comments.
---@field code string Also without what strings hold: each is `""`, or `"$"` if it interpolates.
---@field literals source.Literal[] Their places are those in the original.

local SLASH, HASH, DASH = { ["//"] = true }, { ["#"] = true }, { ["--"] = true }
local STARS = { ["/*"] = "*/" }
local MARKUP = { ["/*"] = "*/", ["<!--"] = "-->" }

---@type table<string, source.Syntax>
local SYNTAX = {
  c = { special = "[\\\"'`/]", line = SLASH, blocks = STARS, long = "`" },
  rust = { special = '[\\"/]', line = SLASH, blocks = STARS, long = '"' },
  php = { special = "[\\\"'/#]", line = { ["//"] = true, ["#"] = true }, blocks = STARS, long = "" },
  markup = { special = "[\\\"'`/<]", line = SLASH, blocks = MARKUP, long = "`" },
  config = { special = "[\\\"'#/]", line = { ["//"] = true, ["#"] = true }, blocks = {}, long = "" },
  python = { special = "[\\\"'#]", line = HASH, blocks = {}, long = "" },
  ruby = { special = "[\\\"'#]", line = HASH, blocks = {}, long = "" },
  sql = { special = "[\"'/-]", line = DASH, blocks = STARS, long = "" },
  lua = { special = "[\\\"'-]", line = DASH, blocks = { ["--[["] = "]]" }, long = "" },
}
SYNTAX.component, SYNTAX.shell = SYNTAX.markup, SYNTAX.python

---@param text string
---@return string
local function line_feeds(text)
  return text:find("\n", 1, true) and (text:gsub("[^\n]+", "")) or ""
end

---@param text string
---@param at integer
---@param syntax source.Syntax
---@return integer? last
local function comment_end(text, at, syntax)
  local two = text:sub(at, at + 1)
  local close = syntax.blocks[text:sub(at, at + 3)] or syntax.blocks[two]
  if close then
    return select(2, text:find(close, at + 2, true)) or #text
  end
  -- Neither `https://` nor `$#` starts a comment, and nor does `//registry/:_authToken` in a config file.
  local before = text:sub(at - 1, at - 1)
  local is_hash = syntax.line[two:sub(1, 1)] and (at == 1 or before:find("%s"))
  local is_pair = syntax.line[two] and before ~= ":" and (syntax ~= SYNTAX.config or text:find("^%s", at + 2))
  local interpolates = syntax == SYNTAX.ruby and two == "#{"
  if (is_hash and not interpolates) or is_pair then
    return (text:find("\n", at, true) or #text + 1) - 1
  end
end

---@param text string
---@param at integer
---@param syntax source.Syntax
---@return source.Literal?
local function literal_at(text, at, syntax)
  local quote = text:sub(at, at)
  if text:sub(at, at + 2) == quote:rep(3) then
    local close = text:find(quote:rep(3), at + 3, true) or #text + 1
    return { first = at, last = math.min(close + 2, #text), body = text:sub(at + 3, close - 1) }
  elseif syntax == SYNTAX.rust and text:sub(at - 1, at + 1) == "'\"'" then
    return nil
  end
  local stops = "[\\" .. quote .. (syntax.long:find(quote, 1, true) and "]" or "\n]")
  local close = text:find(stops, at + 1)
  while close and text:sub(close, close) == "\\" and syntax ~= SYNTAX.sql do
    close = text:find(stops, close + 2)
  end
  if close and text:sub(close, close) == quote then
    return { first = at, last = close, body = text:sub(at + 1, close - 1) }
  end
end

---@param text string
---@param language string
---@return source.Parts
function M.split(text, language)
  local syntax = SYNTAX[language] or SYNTAX.c
  local kept, code, literals = {}, {}, {}
  local kept_from, code_from = 1, 1
  local at = text:find(syntax.special)
  while at do
    local character = text:sub(at, at)
    local is_quote = character == '"' or character == "'" or character == "`"
    local literal = is_quote and literal_at(text, at, syntax)
    local last = literal and literal.last or not is_quote and character ~= "\\" and comment_end(text, at, syntax)
    if literal then
      local interpolates = literal.body:find("${", 1, true) or text:find("^f", at - 1)
      literals[#literals + 1] = literal
      code[#code + 1] = text:sub(code_from, at - 1) .. (interpolates and '"$"' or '""') .. line_feeds(literal.body)
    elseif last then
      local feeds = line_feeds(text:sub(at, last))
      kept[#kept + 1], kept_from = text:sub(kept_from, at - 1) .. feeds, last + 1
      code[#code + 1] = text:sub(code_from, at - 1) .. feeds
    end
    code_from = last and last + 1 or code_from
    at = text:find(syntax.special, (last or at) + (character == "\\" and 2 or 1))
  end
  kept[#kept + 1], code[#code + 1] = text:sub(kept_from), text:sub(code_from)
  return { text = table.concat(kept), code = table.concat(code), literals = literals }
end

---Gives the line of each place that it is asked for, in rising order.
---@param text string
---@return fun(at: integer): integer
function M.line_counter(text)
  local line, feed = 1, text:find("\n", 1, true)
  return function(at)
    while feed and feed < at do
      line, feed = line + 1, text:find("\n", feed + 1, true)
    end
    return line
  end
end

---The lines of a text, without the white space around them.
---@param text string
---@return string[]
function M.lines(text)
  local lines = {}
  for line in text:gmatch("[ \t]*([^\n]*)\n?") do
    lines[#lines + 1] = line:match("^.*%S") or ""
  end
  return lines
end

return M
