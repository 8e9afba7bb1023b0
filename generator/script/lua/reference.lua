---Says how a size's inputs and right outputs are made.
local arguments = require "gridsmith.arguments"
local check = require "gridsmith.check"
local functions = require "gridsmith.functions"
local plan = require "gridsmith.plan"

local reference = {}

local function described(given, scope)
  local result = given and functions.describe(given) or nil
  for _, name in ipairs(result and given.options and given.options.params or {}) do
    result.parameters = result.parameters or {}
    result.parameters[name] = plan.macro_text(scope.c[name])
  end
  for name, value in pairs(result and result.python and scope.job.chosen or {}) do
    result.parameters = result.parameters or {}
    result.parameters[name] = tostring(value)
  end
  return result
end

local function judges_of(list)
  local judges = {}
  for _, argument in ipairs(list) do
    judges[#judges + 1] = argument.judge
  end
  return judges[1] and judges
end

local function expected_fills(given, scope, list)
  local outputs, names, fills = check.resolve(given.outputs, scope.s), {}, {}
  for _, argument in ipairs(list) do
    if argument.rel then names[#names + 1] = argument.name end
  end
  check.fields(outputs, names, given.place, "gs.expect")
  for i, argument in ipairs(list) do
    fills[i] = { kind = "none" }
    if argument.rel then
      local fill = check.that(outputs[argument.name], given.place, "gs.expect lacks the output '%s'", argument.name)
      fills[i] = arguments.fill(
        fill,
        { name = argument.name, type = argument.type, count = argument.count, place = given.place }
      )
    end
  end
  return fills
end

---@param scope Scope
---@return table
function reference.make(scope)
  local job = scope.job
  local given, list = job.reference, plan.make(scope).arguments
  local call = described(given and given.file and given, scope)
  return {
    init = described(job.init, scope),
    verify = described(job.verify, scope) or call and not (call.device or call.python) and call or nil,
    call = call,
    rival = described(job.rival, scope),
    judges = judges_of(list),
    expected = job.reference_kind == "files" and expected_fills(given, scope, list) or nil,
    plan = job.reference_kind == "kernel" and plan.make(scope, given.step)
      or job.reference_kind == "baseline" and plan.make(scope)
      or nil,
  }
end

return reference
