---Says how a size's inputs and right outputs are made.
local arguments = require "gridsmith.arguments"
local check = require "gridsmith.check"
local plan = require "gridsmith.plan"

local reference = {}

local function c_function(given) return given and { source = given.file, name = given.name } or nil end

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
  local call = job.reference_kind == "c" and given
  return {
    init = c_function(job.init),
    verify = c_function(job.verify or call),
    call = c_function(call),
    expected = job.reference_kind == "files" and expected_fills(given, scope, list) or nil,
    plan = job.reference_kind == "kernel" and plan.make(scope, given.step)
      or job.reference_kind == "baseline" and plan.make(scope)
      or nil,
  }
end

return reference
