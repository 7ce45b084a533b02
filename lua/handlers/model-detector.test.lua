local mewkit = require("mewkit")
local test = require("mewkit.test")

test("gives each model its tier and density", function(t)
  for id, expected in pairs({
    ["claude-haiku-5-5"] = "TRIVIAL/MINIMAL",
    ["claude-3-5-haiku-20241022"] = "TRIVIAL/MINIMAL",
    ["claude-sonnet-4-6"] = "STANDARD/FULL",
    ["claude-3-opus-20240229"] = "COMPLEX/FULL",
    ["claude-opus-4-20250514"] = "COMPLEX/FULL",
    ["claude-opus-4-5-20251101"] = "COMPLEX/FULL",
    ["claude-opus-4-6[1m]"] = "COMPLEX/LEAN",
    ["us.anthropic.claude-opus-4-10-v1:0"] = "COMPLEX/LEAN",
    ["Claude Opus 5"] = "COMPLEX/LEAN",
    ["anthropic/claude-4.6-opus"] = "COMPLEX/LEAN",
    ["anthropic/claude-opus-4.5"] = "COMPLEX/FULL",
    ["claude-fable-5-2"] = "COMPLEX/LEAN",
    ["global.anthropic.claude-mythos-5@default"] = "COMPLEX/LEAN",
    ["gpt-5.5"] = "COMPLEX/FULL",
    ["gpt-5-mini"] = "TRIVIAL/FULL",
    ["gemini-2.5-flash"] = "STANDARD/FULL",
    ["gemini-2.5-pro"] = "COMPLEX/FULL",
    ["something-new"] = "STANDARD/FULL",
  }) do
    t.session({ model = id })
    t.start():tells(id .. " → " .. expected)
  end
end)

test("keeps the model through events that name none", function(t)
  t.start():is_silent()
  t.session({ model = "claude-opus-4-7" })
  t.read("a.txt")
  t.session({})
  t.start("compact"):tells("COMPLEX/LEAN")
end)

test("a subagent's model leaves its parent's alone", function(t)
  t.session({ model = "claude-sonnet-4-6" })
  t.read("a.txt")
  t.session({ agent = "helper", model = "claude-haiku-5-5" })
  t.read("a.txt")
  t.equal(mewkit.state.get("model:").density, "FULL")
  t.equal(mewkit.state.get("model:helper").density, "MINIMAL")
end)

test("the hint is a fallback and the autobuild mode an override", function(t)
  t.env("MEOWKIT_MODEL_HINT", "haiku")
  t.start():tells("TRIVIAL/MINIMAL")
  t.session({ model = "claude-sonnet-4-6" })
  t.start():tells("STANDARD/FULL")
  t.env("MEOWKIT_AUTOBUILD_MODE", "lean")
  t.start():tells("STANDARD/LEAN")
end)

test("the hint does not displace another maker's model", function(t)
  t.env("MEOWKIT_MODEL_HINT", "haiku")
  for id, expected in pairs({
    ["gpt-5.5"] = "COMPLEX/FULL",
    ["openai/o3"] = "COMPLEX/FULL",
    ["o4-mini"] = "TRIVIAL/FULL",
    ["gemini-2.5-flash"] = "STANDARD/FULL",
    ["deepseek-chat"] = "COMPLEX/FULL",
    ["Qwen/Qwen3-Coder-480B"] = "COMPLEX/FULL",
    ["moonshotai/kimi-k2"] = "COMPLEX/FULL",
    ["us.meta.llama4-maverick"] = "COMPLEX/FULL",
    ["cloud-minimax-m2"] = "COMPLEX/FULL",
    ["grok-3-mini"] = "TRIVIAL/FULL",
  }) do
    t.session({ model = id })
    t.start():tells(id .. " → " .. expected)
  end
  t.session({ model = "team-gateway" })
  t.start():tells("TRIVIAL/MINIMAL")
end)
