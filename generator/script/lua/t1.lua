---Turns a T1 tuning problem, as Kernel Tuner and KTT use, into a script.
local check = require "gridsmith.check"
local cuda = require "gridsmith.cuda"
local native = require "gridsmith.native"
local python = require "gridsmith.python"

local t1 = {}

local AXES, MAX_TRIES = { "X", "Y", "Z" }, 1000000
local BUDGETS = { ConfigurationCount = "evals", TuningDuration = "seconds" }
local TYPES = {
  bool = "u8",
  int8 = "i8",
  uint8 = "u8",
  int16 = "i16",
  uint16 = "u16",
  int32 = "i32",
  uint32 = "u32",
  int64 = "i64",
  uint64 = "u64",
  half = "f16",
  float = "f32",
  double = "f64",
}

---@class Problem
---@field path string
---@field folder string From the script to the problem file.
---@field kernel table The KernelSpecification.
---@field names table<string, Translation>
---@field parameters {name: string, values: gs.Value[], default: any}[]
---@field preamble string[]

local function member(object, key, kind, place)
  local value = type(object) == "table" and object[key] or nil
  check.that(
    value ~= nil and (not kind or type(value) == kind),
    place,
    "%s is missing, or is not a %s",
    key,
    kind or "value"
  )
  return value
end

local function literal(value) return type(value) == "string" and cuda.quoted(value) or tostring(value) end

local function literals(values)
  local texts = {}
  for i, value in ipairs(values) do
    texts[i] = literal(value)
  end
  return "{" .. table.concat(texts, ", ") .. "}"
end

local function field_of(name) return load("return c." .. name) and name or "[" .. cuda.quoted(name) .. "]" end

local function constant(problem, source, place)
  if type(source) ~= "string" then return source end
  local evaluated, value = pcall(python.compile(python.translate(source, problem.names, place)))
  return check.that(evaluated, place, "'%s' is not a constant: %s", source, tostring(value):gsub("^.-:%d+: ", ""))
    and value
end

---@return number? # nil if the member is absent.
local function number_in(problem, object, key, place)
  local value = constant(problem, object[key], place .. ": " .. key)
  check.that(value == nil or math.type(value), place, "%s must be a number", key)
  return value
end

local function beside(problem, path)
  return cuda.quoted((problem.folder == "." or path:find "^/") and path or problem.folder .. "/" .. path)
end

local function read_parameter(problem, given, position)
  local place = ("%s: TuningParameters[%d]"):format(problem.path, position)
  local name = check.identifier(member(given, "Name", "string", place), place, "Name")
  local values = constant(problem, member(given, "Values", nil, place), place)
  check.that(type(values) == "table" and #values > 0, place, "Values must be a list with something in it")
  local has_text = false
  for i, value in ipairs(values) do
    check.that(type(value) ~= "table", place, "Values must be a flat list")
    has_text = has_text or type(value) == "string"
    if given.Type ~= "float" and math.type(value) then values[i] = math.tointeger(value) or value end
  end
  local default = given.Default
  if not has_text then default = constant(problem, default, place .. ": Default") end
  problem.parameters[position] = { name = name, values = values, default = default }
  local access = field_of(name):gsub("^[^[]", ".%0")
  problem.names[name] = { text = "c" .. access, kind = type(values[1]), power = 9, values = literals(values) }
end

local function read_size(problem)
  local given, items, fields = problem.kernel.ProblemSize or {}, {}, {}
  for i, extent in ipairs(type(given) == "table" and given or { given }) do
    local name = "size_" .. check.that(AXES[i], problem.path, "ProblemSize has more than three items"):lower()
    items[i] = { text = "s." .. name, kind = "number", power = 9 }
    fields[i] = ("%s = %s"):format(name, constant(problem, extent, problem.path .. ": ProblemSize"))
  end
  problem.names.ProblemSize = { text = "s.size_x", kind = "number", power = 9, items = items }
  problem.names.problem_size = problem.names.ProblemSize
  return "{" .. table.concat(fields, ", ") .. "}"
end

---A count as Lua. True division and powers give floats, which are cut as Python's int() does.
local function whole(problem, source, label)
  local text = python.translate(source, problem.names, problem.path .. ": " .. label, "number").text
  return (text:find "[^/]/[^/]" or text:find "%^") and "math.floor(" .. text .. ")" or text
end

local function extents(list)
  while #list > 1 and list[#list] == "1" do
    list[#list] = nil
  end
  return table.concat(list, ", ")
end

local function launch_of(problem)
  local kernel, block, grid = problem.kernel, {}, {}
  local sizes = problem.names.ProblemSize.items
  for i, axis in ipairs(AXES) do
    block[i] = whole(problem, member(kernel, "LocalSize", "table", problem.path)[axis] or 1, "LocalSize")
    local divisors = kernel["GridDiv" .. axis]
    if divisors then
      divisors = "(" .. table.concat(type(divisors) == "table" and divisors or { divisors }, ") * (") .. ")"
      check.that(sizes[i], problem.path, "GridDiv%s needs an item of ProblemSize to divide", axis)
    end
    if divisors or sizes[i] and (kernel.GridDivX or kernel.GridDivY or not kernel.GlobalSize) then
      grid[i] = ("gs.ceil_div(%s, %s)"):format(
        sizes[i].text,
        divisors and divisors ~= "()" and whole(problem, divisors, "GridDiv" .. axis) or block[i]
      )
    else
      grid[i] = whole(problem, (kernel.GlobalSize or {})[axis] or 1, "GlobalSize")
      if kernel.GlobalSizeType == "OpenCL" and block[i] ~= "1" then
        grid[i] = ("gs.ceil_div(%s, %s)"):format(grid[i], block[i])
      end
    end
  end
  return extents(block), extents(grid)
end

local function fill_of(problem, given, element, place)
  local kind = given.FillType or "Constant"
  if kind == "Constant" then return literal(constant(problem, given.FillValue or 0, place)) end
  if kind == "BinaryRaw" then
    return ("gs.file(%s)"):format(beside(problem, member(given, "DataSource", "string", place)))
  end
  check.that(kind == "Random", place, "the FillType '%s' is not supported; use Constant, Random or BinaryRaw", kind)
  local high = number_in(problem, given, "FillValue", place) or 0
  if high <= 0 then high = element:find "f" and 1 or 100 end
  return ("gs.random(0, %s)"):format(element:find "f" and high or math.ceil(high))
end

---Kernel Tuner passes an argument in constant memory as a pointer too, where the kernel takes one.
local function constant_lines(problem, name, element, count, fill)
  local symbol = cuda.quoted(name)
  if not problem.passes_constants then
    return ('gs.constant(%s, "%s", %s, %s),'):format(symbol, element, count, fill)
  end
  if fill:find "^gs.random" then -- which is seeded by name, so the two would differ
    problem.preamble[1] = "-- The same values each time, for data that reaches the kernel in two ways.\n"
      .. "local function pattern(count)\n  local values = {}\n"
      .. "  for i = 1, count do values[i] = i * 7919 % 13 + 1 end\n  return values\nend\n\n"
    fill = "pattern(" .. count .. ")"
  end
  return ('gs.constant(%s, "%s", %s, %s),\n    gs.input(%s, "%s", %s, %s),'):format(
    symbol,
    element,
    count,
    fill,
    cuda.quoted(name .. "_pointer"),
    element,
    count,
    fill
  )
end

local function argument_line(problem, given, position)
  local place = ("%s: Arguments[%d]"):format(problem.path, position)
  local base, lanes = member(given, "Type", "string", place):match "^(%l+%d-)([248]?)$"
  if TYPES[given.Type] then
    base, lanes = given.Type, ""
  end
  local element = check.that(TYPES[base], place, "the Type '%s' is not supported", given.Type)
  local name = check.identifier(given.Name or "argument" .. position, place, "Name")
  if given.MemoryType == "Scalar" then
    return ('gs.derived(%s, "%s", %s),'):format(
      cuda.quoted(name),
      element,
      python.translate(given.FillValue or 0, problem.names, place, "number").text
    )
  end
  check.that(given.MemoryType ~= "Local", place, "the MemoryType 'Local' is not supported; use SharedMemory")
  local count = whole(problem, member(given, "Size", nil, place), "Size")
  count = lanes == "" and count or ("%s * (%s)"):format(lanes, count)
  local fill = fill_of(problem, given, element, place)
  if given.MemType == "Constant" or given.MemoryType == "Symbol" then
    return constant_lines(problem, name, element, count, fill)
  end
  check.that(
    not given.MemType or given.MemType == "Global",
    place,
    "the MemType '%s' is not supported; use Constant",
    given.MemType
  )
  -- An inout, because a T1 kernel may leave part of an output as it was filled.
  local role = given.AccessType == "ReadOnly" and "input" or "inout"
  return ('gs.%s(%s, "%s", %s, %s),'):format(role, cuda.quoted(name), element, count, fill)
end

local function count_kernel_parameters(problem)
  local path = member(problem.kernel, "KernelFile", "string", problem.path)
  local file <close> = io.open(path:find "^/" and path or problem.path:gsub("[^/]*$", "") .. path)
  for _, kernel in ipairs(cuda.kernels(file and file:read "a" or "")) do
    if cuda.job_name(kernel.name) == cuda.job_name(problem.kernel.KernelName) then return #kernel.parameters end
  end
end

---The defaults if the values and conditions allow them, and else some configuration that they do.
---@return string fields
---@return string remark Names the defaults that were passed over.
local function find_baseline(problem, conditions, size)
  local config = {}
  local function holds()
    for _, condition in ipairs(conditions) do
      local evaluated, verdict = pcall(condition, config, size)
      if not (evaluated and verdict) then return false end
    end
    return true
  end
  for _, parameter in ipairs(problem.parameters) do
    config[parameter.name] = parameter.values[1]
    for _, value in ipairs(parameter.values) do
      if value == parameter.default then config[parameter.name] = value end
    end
  end
  for _ = 1, MAX_TRIES do
    if holds() then break end
    local parameter = check.that(problem.parameters[1], problem.path, "the Conditions never hold")
      and problem.parameters[math.random(#problem.parameters)]
    config[parameter.name] = parameter.values[math.random(#parameter.values)]
  end
  check.that(
    holds(),
    problem.path,
    "no configuration that meets the Conditions turned up; give each parameter a Default that does"
  )
  local fields, replaced = {}, {}
  for i, parameter in ipairs(problem.parameters) do
    local value = config[parameter.name]
    fields[i] = field_of(parameter.name) .. " = " .. literal(value)
    if parameter.default ~= nil and parameter.default ~= value then replaced[#replaced + 1] = parameter.name end
  end
  local remark = "  -- CONFIRM: to meet the Values and Conditions, this departs from the Default of %s.\n"
  return table.concat(fields, ", "), #replaced > 0 and remark:format(table.concat(replaced, ", ")) or ""
end

local function optional_fields(problem, document)
  local kernel, lines, budget, expected = problem.kernel, {}, {}, {}
  if kernel.SharedMemory and kernel.SharedMemory ~= 0 then
    lines[#lines + 1] = ("shared = function(c, s) return %s end,"):format(
      whole(problem, kernel.SharedMemory, "SharedMemory")
    )
  end
  if next(kernel.CompilerOptions or {}) then
    lines[#lines + 1] = ("flags = %s,"):format(literals(kernel.CompilerOptions))
  end
  for i, given in ipairs(kernel.ReferenceArguments or {}) do
    local place = ("%s: ReferenceArguments[%d]"):format(problem.path, i)
    expected[i] = ("%s = %s"):format(
      field_of(member(given, "TargetName", "string", place)),
      fill_of(problem, given, "f32", place)
    )
  end
  lines[#lines + 1] = #expected > 0
      and ("reference = gs.expect { %s }, -- CONFIRM: every inout needs one"):format(table.concat(expected, ", "))
    or "-- CONFIRM: there is no reference, so variants are compared with the baseline's output."
  for i, limit in ipairs(document.Budget and member(document, "Budget", "table", problem.path) or {}) do
    local place = ("%s: Budget[%d]"):format(problem.path, i)
    local kind = check.identifier(member(limit, "Type", "string", place), place, "Type")
    if BUDGETS[kind] then
      local amount = check.that(number_in(problem, limit, "BudgetValue", place), place, "BudgetValue is missing")
      budget[#budget + 1] = BUDGETS[kind] .. " = " .. amount
    else
      lines[#lines + 1] = ("-- CONFIRM: a Budget of the Type %s has no counterpart, and was left out."):format(kind)
    end
  end
  if #budget > 0 then lines[#lines + 1] = ("budget = { %s },"):format(table.concat(budget, ", ")) end
  return "  " .. table.concat(lines, "\n  ") .. "\n"
end

local SCRIPT = [[
-- From the T1 problem $file.
local gs = require "gridsmith"

$preamble;return gs.job {
  name   = $name,
  source = $source,
  kernel = $kernel,
  sizes  = { $size },

  params = {
$params  },
  where = {
$where  },
$remark  baseline = { $baseline },

  block = function(c, s) return $block end,
  grid  = function(c, s) return $grid end,

  args = function(s, c) return {
$args  } end,

$more}
]]

---@param text string
---@param request {path: string, folder: string}
---@return string script
function t1.write(text, request)
  local document = native.parse_json(text, request.path)
  local path = request.path
  local space, kernel =
    member(document, "ConfigurationSpace", "table", path), member(document, "KernelSpecification", "table", path)
  check.that(
    (kernel.Language or "CUDA") == "CUDA",
    path,
    "the Language is %s, and Gridsmith tunes only CUDA",
    kernel.Language
  )
  local problem = { path = path, folder = request.folder, kernel = kernel, names = {}, parameters = {}, preamble = {} }
  local fields = {
    file = '"' .. path:match("[^/]*$"):gsub("%c", "?") .. '"',
    kernel = cuda.quoted(member(kernel, "KernelName", "string", path)),
    size = read_size(problem),
    params = "",
    where = "",
    args = "",
  }
  for i, given in ipairs(member(space, "TuningParameters", "table", path)) do
    read_parameter(problem, given, i)
    fields.params = fields.params
      .. ("    gs.param(%s, %s),\n"):format(cuda.quoted(given.Name), problem.names[given.Name].values)
  end
  local conditions = {}
  for i, given in ipairs(space.Conditions or {}) do
    local place = ("%s: Conditions[%d]"):format(path, i)
    local condition = python.translate(member(given, "Expression", "string", place), problem.names, place, "boolean")
    conditions[i] = python.compile(condition)
    fields.where = fields.where
      .. ("    function(c%s) return %s end,\n"):format(condition.text:find "%f[%w_]s%." and ", s" or "", condition.text)
  end
  problem.passes_constants = count_kernel_parameters(problem) == #(kernel.Arguments or {})
  for i, given in ipairs(kernel.Arguments or {}) do
    fields.args = fields.args .. "    " .. argument_line(problem, given, i) .. "\n"
  end
  fields.block, fields.grid = launch_of(problem)
  fields.baseline, fields.remark = find_baseline(problem, conditions, python.compile { text = fields.size }())
  fields.name, fields.source = cuda.quoted(cuda.job_name(kernel.KernelName)), beside(problem, kernel.KernelFile)
  fields.more, fields.preamble = optional_fields(problem, document), table.concat(problem.preamble)
  return (SCRIPT:gsub("%$(%l+);?", fields))
end

return t1
