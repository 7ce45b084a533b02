-- Refuses calls that would reveal, copy, overwrite or delete a secret file. Naming or listing one is fine.
local dotenv_outline = require("lib.privacy.dotenv-outline")
local mewkit = require("mewkit")
local protected = require("lib.privacy.protected")
local reach = require("lib.privacy.reach")
local staging = require("lib.privacy.staging")
local vaults = require("lib.privacy.vaults")

local REFUSAL = "@@PRIVACY_BLOCK@@\nThis call would %s %s, which is %s. Do not try another way. Use a template such as "
  .. ".env.example, or ask the user to do this step. If it holds no secret, the user can add its path to "
  .. "guards.privacy.allow in .meowkit.config.json (globs; guards.privacy.deny protects more files)."
local QUESTION = "@@PRIVACY_BLOCK@@\nThis call would %s %s, which is %s. The user can confirm that, run the "
  .. "command themselves, or add the path to guards.privacy.allow in .meowkit.config.json."
local UNIGNORED = "@@PRIVACY_BLOCK@@\nThis call would %s %s, which is %s. Add the line `/%s` to .gitignore, or name the "
  .. "files that you mean."
local STORED = "@@PRIVACY_BLOCK@@\nThis call would %s %s, which is %s. Hand the value straight to the program that needs "
  .. 'it, as in `TOKEN="$(...)" program`, or ask the user to do this step.'
local ATTACHED = "mewkit: this prompt was not sent, because it attaches %s, which is %s. Name it without the @, or add "
  .. "its path to guards.privacy.allow in .meowkit.config.json."

-- The first rule that finds a secret decides.
local RULES = {
  { finds = reach.read, would = "reveal or copy", outlines = true },
  { finds = reach.searched, would = "search what matches" },
  { finds = reach.deleted, would = "move or delete" },
  { finds = reach.changed, would = "change" },
  { finds = reach.staged, would = "commit" },
  { finds = staging, would = "commit", says = UNIGNORED },
  { finds = vaults, would = "print a value from", says = STORED },
  { finds = reach.named, would = "run a command that cannot be followed, and that names" },
  { finds = reach.swept, would = "also delete", says = QUESTION, asks = true },
}

---@param event mewkit.Event
---@return mewkit.Verdict|string|nil
return function(event)
  if not event.tool then
    local secret = event.reads[1] and reach.read(event)
    return { block = secret and ATTACHED:format(mewkit.text.one_line(secret.name, 200), secret.kind) }
  end
  for _, rule in ipairs(RULES) do
    local secret = rule.finds(event)
    if secret then
      local name = mewkit.text.one_line(secret.name, 200)
      local reason = (rule.says or REFUSAL):format(rule.would, name, secret.kind, name)
      -- The agent often wanted only a port or a name.
      local outline = rule.outlines and secret.kind == "a dotenv file" and dotenv_outline(secret.name)
      if outline then
        reason = ("%s\nIt sets:\n%s"):format(reason, outline)
      end
      return { [rule.asks and "ask" or "block"] = reason, notify = protected.problem() }
    end
  end
  return { notify = protected.problem() }
end
