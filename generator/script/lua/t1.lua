---Turns a T1 tuning problem, as Kernel Tuner and KTT use, into a script.
local check = require "gridsmith.check"
local cuda = require "gridsmith.cuda"
local native = require "gridsmith.native"
local python = require "gridsmith.python"

local t1 = {}

local AXES, MAX_TRIES, MOST_CHANGES = { "X", "Y", "Z" }, 1000000, 4
local BUDGETS = { ConfigurationCount = "evals", TuningDuration = "seconds" }
local VALIDATIONS = {
  AbsoluteDifference = "{abs = %s, rel = 0}",
  SideBySideComparison = "{abs = %s, rel = 0}",
  SideBySideRelativeComparison = "{abs = 0, rel = %s}",
}
local SEARCHES = {
  bruteforce = "exhaustive",
  deterministic = "exhaustive",
  random = "random",
  randomsample = "random",
  geneticalgorithm = "genetic",
  simulatedannealing = "anneal",
  annealing = "anneal",
  bayesopt = "auto",
}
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
---@field source string The kernel's, if it could be read.
---@field tolerances table<string, string> The options of each checked argument.
---@field remarks string[] What could not be carried over.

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

local function remark(problem, pattern, ...)
  table.insert(problem.remarks, "-- CONFIRM: " .. pattern:format(...):gsub("%c", "?"))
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
    end
    if divisors and not sizes[i] then
      check.that(sizes[1], problem.path, "GridDiv%s needs a ProblemSize to divide", axis)
      grid[i] = "1" -- a size that is not given is 1
    elseif divisors == "()" then
      grid[i] = sizes[i].text -- as in Kernel Tuner, an empty list divides by nothing
    elseif divisors or sizes[i] and (kernel.GridDivX or kernel.GridDivY or not kernel.GlobalSize) then
      grid[i] = ("gs.ceil_div(%s, %s)"):format(
        sizes[i].text,
        divisors and whole(problem, divisors, "GridDiv" .. axis) or block[i]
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
  local is_declared = problem.source == "" or problem.source:find("__constant__[^;]*%f[%w_]" .. name .. "%f[^%w_]")
  if given.MemoryType == "Symbol" or given.MemType == "Constant" and (is_declared or not problem.passes_constants) then
    return constant_lines(problem, name, element, count, fill)
  end
  check.that(
    not given.MemType or given.MemType == "Global" or given.MemType == "Constant",
    place,
    "the MemType '%s' is not supported; use Constant",
    given.MemType
  )
  -- An inout, because a T1 kernel may leave part of an output as it was filled.
  local role = given.AccessType == "ReadOnly" and "input" or "inout"
  if given.RandomSeed and given.FillType == "Random" then
    remark(
      problem,
      "the RandomSeed of %s is not used, since a fill is seeded by its name; gs.file gives exact data.",
      name
    )
  end
  local options = role == "inout" and problem.tolerances[name] or ""
  return ('gs.%s(%s, "%s", %s, %s%s),'):format(role, cuda.quoted(name), element, count, fill, options)
end

local function read_source(problem)
  local path = member(problem.kernel, "KernelFile", "string", problem.path)
  local file <close> = io.open(path:find "^/" and path or problem.path:gsub("[^/]*$", "") .. path)
  return file and file:read "a" or ""
end

local function count_kernel_parameters(problem)
  for _, kernel in ipairs(cuda.kernels(problem.source)) do
    if cuda.job_name(kernel.name) == cuda.job_name(problem.kernel.KernelName) then return #kernel.parameters end
  end
end

---Changes exactly so many of the parameters from `first` on, to the nearest values that make it hold.
local function depart(parameters, config, first, changes, holds, allowance)
  allowance.tries = allowance.tries - 1
  if changes == 0 then return holds() end
  for i = first, #parameters do
    local name, values, at = parameters[i].name, parameters[i].values, 1
    while values[at] ~= config[name] do
      at = at + 1
    end
    for step = 2, allowance.tries > 0 and 2 * #values - 1 or 0 do
      config[name] = values[at + (step % 2 == 0 and step // 2 or -(step // 2))]
      if config[name] ~= nil and depart(parameters, config, i + 1, changes - 1, holds, allowance) then return true end
    end
    config[name] = values[at]
  end
  return false
end

---The defaults if the values and conditions allow them, and else as close to them as turns up.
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
  for changes = 0, math.min(#problem.parameters, MOST_CHANGES) do
    if depart(problem.parameters, config, 1, changes, holds, { tries = MAX_TRIES }) then break end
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
  local pattern = "  -- CONFIRM: to meet the Values and Conditions, this departs from the Default of %s.\n"
  return table.concat(fields, ", "), #replaced > 0 and pattern:format(table.concat(replaced, ", ")) or ""
end

local function read_validation(problem, given, place)
  local name, method = member(given, "TargetName", "string", place), given.ValidationMethod or "SideBySideComparison"
  local threshold = number_in(problem, given, "ValidationThreshold", place)
  local pattern = VALIDATIONS[method]
  if threshold and pattern then problem.tolerances[name] = (", { tolerance = " .. pattern .. " }"):format(threshold) end
  if method == "AbsoluteDifference" and threshold then
    remark(
      problem,
      "the ValidationMethod of %s limits the sum of the differences; here its threshold limits each.",
      name
    )
  elseif not (pattern and threshold) and (threshold or given.ValidationMethod) then
    remark(
      problem,
      "the ValidationMethod %s of %s, or its ValidationThreshold, is not used; give it a tolerance.",
      method,
      name
    )
  end
  if given.RandomSeed then remark(problem, "the RandomSeed of the reference for %s is not used.", name) end
end

local function search_line(problem, search)
  if search == nil then return nil end
  local name = member(search, "Name", "string", problem.path .. ": Search")
  local strategy = SEARCHES[name:lower():gsub("[^%l]", "")]
  if not strategy then remark(problem, "the Search %s has no counterpart, so the default is used.", name) end
  for _, attribute in ipairs(type(search.Attributes) == "table" and search.Attributes or {}) do
    remark(problem, "the Search's attribute %s is not used.", type(attribute) == "table" and attribute.Name or "?")
  end
  return strategy and ("search = %q,"):format(strategy)
end

local function optional_fields(problem, document)
  local kernel, lines, budget, expected = problem.kernel, {}, {}, {}
  if kernel.SharedMemory and kernel.SharedMemory ~= 0 then
    lines[#lines + 1] = ("shared = function(c, s) return %s end,"):format(
      whole(problem, kernel.SharedMemory, "SharedMemory")
    )
  end
  local flags = {}
  for _, option in ipairs(kernel.CompilerOptions or {}) do
    flags[#flags + 1] = tostring(option):match "%S.*%f[%s\0]"
  end
  if #flags > 0 then lines[#lines + 1] = ("flags = %s,"):format(literals(flags)) end
  lines[#lines + 1] = search_line(problem, document.Search)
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
  table.move(problem.remarks, 1, #problem.remarks, #lines + 1, lines)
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

---@param request Request
---@param text string
---@return string script
function t1.write(request, text)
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
  problem.source, problem.tolerances, problem.remarks = read_source(problem), {}, {}
  for i, given in ipairs(kernel.ReferenceArguments or {}) do
    read_validation(problem, given, ("%s: ReferenceArguments[%d]"):format(path, i))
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
