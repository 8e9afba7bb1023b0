---Records a plan as expressions of the size, and proves the record against the plain script.
local check = require "gridsmith.check"
local layout = require "gridsmith.layout"
local loaded = require "gridsmith.inputs"
local plan = require "gridsmith.plan"
local symbolic = require "gridsmith.symbolic"

local record = {}

local MOST_VALUES = 500

---A table whose every read makes a new leaf, so that the leaf knows the line that read it.
local function leaves(plain, group, positions)
  return setmetatable({}, {
    __index = function(_, name)
      if math.type(plain[name]) ~= "integer" or positions and not positions[name] then return plain[name] end
      local function read(inputs) return inputs[group][name] end
      return symbolic.leaf(positions and "size" or name, read, positions and positions[name])
    end,
  })
end

local function accepted(scope)
  local accepts = layout.enter(scope).job.accepts
  local verdict = check.resolve(accepts, scope.c, scope.s, scope.gpu)
  check.that(
    type(verdict) == "boolean" or symbolic.is(verdict),
    check.place_of(accepts, scope.job.place),
    "accepts must give a condition, such as gs.at_most(s.n, 4096)"
  )
  return verdict
end

---@return Scope scope In which sizes, strides and the GPU's numbers are expressions.
---@return Expression[] made
---@return table<string, boolean> baked The sizes that `defines` read.
function record.scope(job, config, size, gpu)
  local scope, made, baked = plan.scope(job, config, size, gpu), symbolic.start(), {}
  local plain = scope.s
  scope.s = leaves(plain, "s", job.size_positions)
  scope.gpu, scope.records_strides = leaves(scope.gpu, "gpu"), true
  scope.baked = setmetatable({}, {
    __index = function(_, name)
      baked[name] = job.size_positions[name] and true
      return plain[name]
    end,
  })
  return scope, made, baked
end

---@return table plan With expressions in it.
---@return Expression|boolean accepts
---@return Expression[] made
---@return table<string, boolean> baked
local function trace(job, config, size, gpu)
  local scope, made, baked = record.scope(job, config, size, gpu)
  local traced, result = pcall(plan.make, scope)
  if not traced then
    local explained = tostring(result):find(symbolic.WAY_OUT, 1, true)
    error(explained and result or ("%s; %s"):format(result, symbolic.WAY_OUT), 0)
  end
  return result, accepted(scope), made, baked
end

local function map(value, convert)
  if symbolic.is(value) or type(value) ~= "table" then return convert(value) end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = map(item, convert)
  end
  return copy
end

---The path to the first difference, or nil. A fill's data is no part of the launch.
local function difference(recorded, plain, inputs)
  if symbolic.is(recorded) then
    local evaluated, value = pcall(symbolic.evaluate, recorded, inputs)
    return not (evaluated and value == plain) and "" or nil
  end
  if type(recorded) ~= "table" or type(plain) ~= "table" then return recorded ~= plain and "" or nil end
  if #recorded ~= #plain then return "" end
  for key, item in pairs(recorded.kind == "data" and {} or recorded) do
    local path = difference(item, plain[key], inputs)
    if path then return ("%s %s"):format(math.type(key) and type(item) == "table" and item.name or key, path) end
  end
end

---Lua cannot trap `==` or a test of truth, but such a test leaves its operand out of the record.
local function first_unused(made, results)
  local used = {}
  local function mark(value)
    if not symbolic.is(value) or used[value] then return end
    used[value] = true
    for _, operand in ipairs(value.operands) do
      mark(operand)
    end
  end
  map(results, mark)
  for _, expression in ipairs(made) do
    if not used[expression] then return expression.place end
  end
end

---Values at which a script is likely to branch: small ones, round ones, and those in its code.
local function telling_values(config, tuned)
  local values = { 1, 2, 3, 5, 6, 7, 12, 97, 1000, 3 * tuned, tuned - 1, tuned + 1 }
  for exponent = 2, 30, 2 do
    values[#values + 1] = (1 << exponent) + exponent % 3 // 2
  end
  for _, name in ipairs(check.sorted_keys(config)) do
    values[#values + 1] = math.type(config[name]) == "integer" and config[name] or nil
  end
  local numbers = loaded.constants()
  table.move(numbers, 1, #numbers, #values + 1, values)
  local distinct, seen = {}, {}
  for _, value in ipairs(values) do
    if value > 0 and not seen[value] and #distinct < MOST_VALUES then
      distinct[#distinct + 1], seen[value] = value, true
    end
  end
  return distinct
end

local function with(object, name, value)
  local copy = map(object, function(item) return item end)
  copy[name] = value
  return copy
end

local function probes(job, config, size, gpu, baked)
  local list = { { s = size, gpu = gpu } }
  for _, name in ipairs(job.size_names) do
    for _, value in ipairs(baked[name] and {} or telling_values(config, size[name])) do
      list[#list + 1] = { s = with(size, name, value), gpu = gpu }
    end
  end
  for _, spacing in ipairs(job.strides and layout.PROBES or {}) do
    list[#list + 1] = { s = size, gpu = gpu, spacing = spacing }
  end
  for _, count in ipairs { 1, 2, 7, 46, 80, 108, 114, 132, 148 } do
    list[#list + 1] = { s = size, gpu = with(gpu, "sm_count", count) }
  end
  return list
end

---A table or a file that fills a buffer is made for one size, and may be large: probes skip it.
local function is_too_costly(recorded, probe, size)
  for _, argument in ipairs(recorded.arguments) do
    if argument.fill and argument.fill.kind == "data" and symbolic.is(argument.count) then return probe.s ~= size end
  end
end

local function verify(job, config, size, gpu)
  local recorded, accepts, made, baked = trace(job, config, size, gpu)
  for _, probe in ipairs(probes(job, config, size, gpu, baked)) do
    local scope = plan.scope(job, config, probe.s, probe.gpu)
    scope.spacing, probe.strides = probe.spacing or scope.spacing, scope.strides
    local answered, verdict = pcall(accepted, scope)
    local wrong = answered and difference(accepts, verdict, probe) and "accepts "
    if not wrong and answered and (verdict or probe.s == size) and not is_too_costly(recorded, probe, size) then
      local planned, plain = pcall(plan.make, scope)
      wrong = planned and difference(recorded, plain, probe)
    end
    if wrong then
      local at = {}
      for i, name in ipairs(job.size_names) do
        at[i] = ("%s=%d"):format(name, probe.s[name])
      end
      check.that(
        false,
        first_unused(made, { recorded, accepts }) or job.place,
        "this branches on a size or on the GPU, which cannot be recorded (%sdiffers at %s with %d SMs); %s",
        wrong,
        table.concat(at, " "),
        probe.gpu.sm_count,
        symbolic.WAY_OUT
      )
    end
  end
end

local function equalities(job, size, wanted)
  local terms = {}
  for i, name in ipairs(job.size_names) do
    if not wanted or wanted[name] then
      terms[#terms + 1] = { op = "is", operands = { { op = "size", operands = { i - 1 } }, size[name] } }
    end
  end
  return terms
end

local function conjunction(terms)
  local all = terms[1] or symbolic.operand(true)
  for i = 2, #terms do
    all = { op = "and", operands = { all, terms[i] } }
  end
  return all
end

---Without `accepts` only the strides vary.
local function at_one_size(job, config, size, gpu)
  local scope = plan.scope(job, config, size, gpu)
  scope.records_strides = true
  local recorded = plan.make(scope)
  for _, spacing in ipairs(job.strides and { layout.NO_SPACING, table.unpack(layout.PROBES) } or {}) do
    local plain = plan.scope(job, config, size, gpu)
    plain.spacing = spacing
    local planned, other = pcall(plan.make, plain)
    local wrong = planned and difference(recorded, other, { strides = plain.strides })
    check.that(not wrong, job.place, "this branches on a stride (%sdiffers); %s", wrong, symbolic.WAY_OUT)
  end
  return recorded
end

---@param job table
---@param config gs.Config
---@param size gs.Size
---@param gpu gs.Gpu
---@param proven boolean
---@return table
function record.make(job, config, size, gpu, proven)
  local is_tuned = conjunction(equalities(job, size))
  if not job.accepts then return with(at_one_size(job, config, size, gpu), "accepts", is_tuned) end
  if proven then verify(job, config, size, gpu) end
  local recorded, accepts, _, baked = trace(job, config, size, gpu)
  if job.domain then
    local remedy = "a variant must serve many sizes, so pass it as gs.derived"
    check.that(not next(baked), job.place, "the size '%s' is compiled in, but in a domain %s", next(baked), remedy)
    return with(recorded, "accepts", symbolic.operand(accepts))
  end
  local terms = equalities(job, size, baked)
  if accepts ~= true then terms[#terms + 1] = symbolic.operand(accepts) end
  for number = 1, job.stride_count or 0 do -- The tuned size overrides `accepts` only as it was tuned.
    local stride = { op = "size", operands = { #job.size_names + number - 1 } }
    is_tuned = conjunction { is_tuned, { op = "is", operands = { stride, layout.DENSE } } }
  end
  recorded.accepts = #terms == 0 and conjunction {} or { op = "or", operands = { is_tuned, conjunction(terms) } }
  return recorded
end

record.accepted, record.trace, record.is_too_costly = accepted, trace, is_too_costly

return record
