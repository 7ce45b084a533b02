---@meta

---Scripts may propose and search. Only a person approves, with `mewkit wiki approve`.
---@class mewkit.wiki
local wiki = {}

---@class mewkit.WikiDraft
---@field title string
---@field content string Markdown
---@field why? string why it is worth keeping
---@field evidence? string
---@field sources? string[]

---@class mewkit.WikiHit
---@field pageId string
---@field slug string its wiki
---@field title string
---@field snippet string
---@field tokenEstimate integer of the whole page
---@field pagePath string from the wiki's directory
---@field path string from the project's root

---Scrubs and scans a draft, and stores it for review with the origin `agent`. A scan hit is quarantined, and fails.
---@param slug string
---@param draft mewkit.WikiDraft
---@return string? id
---@return string? problem
function wiki.propose(slug, draft) end

---The ten best pages of all wikis for some plain text.
---@param query string
---@return mewkit.WikiHit[]? hits
---@return string? problem
function wiki.search(query) end

---The wikis that have at least one page. It opens neither a page nor the index.
---@return string[]? slugs
---@return string? problem
function wiki.slugs() end
