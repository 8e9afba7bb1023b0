---Says how a size's inputs and right outputs are made.
local arguments = require "gridsmith.arguments"
local check = require "gridsmith.check"
local functions = require "gridsmith.functions"
local native = require "gridsmith.native"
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

---The file that holds a buffer's captured data at a size.
---@param folder string
---@param size gs.Size
---@param name string Of the buffer.
---@param is_after? boolean What it held after the launch.
---@return string
function reference.captured_path(folder, size, name, is_after)
  local within = check.pairs_text(size):gsub(" ", ",")
  return ("%s/%s%s%s.bin"):format(folder, within == "" and "" or within .. "/", name, is_after and ".after" or "")
end

---A constant's data does not depend on the size. An output is known only for the inputs that it came from.
local function captured_buffers(scope, list)
  local job, buffers, is_whole = scope.job, {}, not scope.job.init
  local function found(size, argument, is_after)
    local path = reference.captured_path(job.captured, size, argument.c_name, is_after)
    return native.exists(path) and path or nil
  end
  for i, argument in ipairs(list) do
    buffers[i] = {}
    if argument.fill and argument.fill.is_captured then buffers[i].before = found(scope.s, argument) end
    if argument.align and argument.fill and argument.role ~= "scratch" and not buffers[i].before then
      local is_shared = argument.role == "constant" and argument.fill.is_captured
      buffers[i].before, is_whole = is_shared and found(job.sizes[1], argument) or nil, false
    end
  end
  for i, argument in ipairs(is_whole and list or {}) do
    buffers[i].after = argument.rel and found(scope.s, argument, true)
  end
  return buffers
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
    captured = job.captured and captured_buffers(scope, list),
    rival = described(job.rival, scope),
    judges = judges_of(list),
    expected = job.reference_kind == "files" and expected_fills(given, scope, list) or nil,
    plan = job.reference_kind == "kernel" and plan.make(scope, given.step)
      or job.reference_kind == "baseline" and plan.make(scope)
      or nil,
  }
end

return reference
