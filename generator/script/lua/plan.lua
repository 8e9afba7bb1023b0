---Works out what one configuration does at one size. generator/model/plan.h describes the result.
local arguments = require "gridsmith.arguments"
local check = require "gridsmith.check"
local choices = require "gridsmith.choices"
local composed = require "gridsmith.composed"
local layout = require "gridsmith.layout"
local native = require "gridsmith.native"

local plan = {}

local MAX_STEPS, MAX_ARGUMENTS, MAX_BLOCK_Z = native.limits.steps, native.limits.arguments, 64
---What a job with one step gives itself.
plan.LAUNCH_FIELDS = { "launcher", "kernel", "block", "grid", "shared", "cluster", "cooperative", "dependent" }
plan.STEP_FIELDS = { "source", "prepare", "defines", "args", table.unpack(plan.LAUNCH_FIELDS) }

---@class Scope What the script's functions are called with.
---@field job table
---@field c gs.Config
---@field s gs.Size
---@field gpu gs.Gpu
---@field baked gs.Size The plain size, for `defines`.
---@field plain_gpu gs.Gpu
---@field describe fun(scope: Scope): table[] Calls `args`.
---@field spacing Spacing
---@field strides integer[] Those that the spacing has chosen.
---@field is_spaced? boolean Some stride is of the spacing's kind, which a small size may not allow.
---@field records_strides? boolean
---@field asked? table[] While strides are only noted, and read as 1.
---@field sketched? table[] The arguments from that pass.

local describe_arguments

---@param job table
---@param config gs.Config
---@param size gs.Size
---@param gpu gs.Gpu
---@return Scope
function plan.scope(job, config, size, gpu)
  local s, facts = choices.with(job, size), check.strict(gpu, "gpu")
  local c = check.strict(config, "the configuration")
  local scope = { job = job, c = c, s = s, baked = s, gpu = facts, plain_gpu = facts, describe = describe_arguments }
  scope.spacing, scope.strides = layout.NO_SPACING, {}
  return layout.enter(scope)
end

---A value as C source.
---@param value gs.Value
---@return string
function plan.macro_text(value)
  if type(value) == "boolean" then return value and "1" or "0" end
  if math.type(value) ~= "float" then return tostring(value) end
  return tonumber(tostring(value)) == value and tostring(value) or ("%.17g"):format(value)
end

local macro_text = plan.macro_text

local function add_defines(defines, field, scope, overrides)
  local place = check.place_of(field, scope.job.place)
  local given = check.resolve(field, scope.c, scope.baked, scope.gpu) or {}
  check.that(type(given) == "table", place, "defines must be a table such as {TILE = 16}")
  for name, value in pairs(given) do
    check.identifier(name, place, "the name of a define")
    check.that(
      overrides or not scope.job.macros[name],
      place,
      "'%s' is both a parameter and a define; rename one",
      name
    )
    check.that(
      type(value) ~= "table" and type(value) ~= "function",
      place,
      "the define '%s' must be a plain value",
      name
    )
    defines[name] = value == "" and "" or check.text(macro_text(value), place, "the define " .. name)
  end
  return defines
end

local function refuse_linking(flags, place)
  for _, flag in ipairs(flags) do
    check.that(
      not (flag:find "^%-%-?d?lto$" or flag:find "^%-%-?dlink%-time%-opt" or flag:find "[=,]lto_%d"),
      place,
      "%s asks for link-time optimisation (LTO), but a kernel is one source and nothing is linked; remove the flag",
      flag
    )
  end
end

local function source_of(scope, step)
  local job = scope.job
  local field = step.source or job.source
  local source = check.resolve(field, scope.c, scope.baked)
  if not job.found[source] then job.found[check.file(source, check.place_of(field, job.place), "the source")] = true end
  return source
end

---@param scope Scope
---@param step table
---@param is_reference boolean A reference kernel sees only the parameters that it names, and no tuned flags.
local function unit_of(scope, step, is_reference)
  local job = scope.job
  local source = source_of(scope, step)
  local unit = { source = source, include = job.include, arch = job.arch, parameters = {}, defines = {} }
  if not is_reference or type(job.defines) ~= "function" then add_defines(unit.defines, job.defines, scope) end
  add_defines(unit.defines, step.defines, scope, true)
  if not is_reference or type(job.flags) ~= "function" then
    local place = check.place_of(job.flags, job.place)
    unit.flags = check.texts(check.resolve(job.flags, scope.c, scope.baked), place, "flags")
    refuse_linking(unit.flags, place)
  end
  for name in pairs(is_reference and {} or job.macros) do
    unit.parameters[name] = not unit.defines[name] and macro_text(scope.c[name]) or nil
  end
  for _, name in ipairs(is_reference and step.params or {}) do
    unit.parameters[name] = macro_text(scope.c[name])
  end
  return unit
end

local function position(list, item)
  for i, known in ipairs(list) do
    if known == item then return i - 1 end
  end
  list[#list + 1] = item
  return #list - 1
end

---Steps whose source and defines agree share a unit. Gives the unit's position, and the kernel's within it.
local function place_kernel(result, unit, kernel)
  local key = unit.source .. (unit.hosted and "\nhosted\n" or "\n") .. check.pairs_text(unit.defines)
  local at = position(result.unit_keys, key)
  if not result.units[at + 1] then
    unit.kernels, unit.variables, result.units[at + 1] = {}, {}, unit
    for _, argument in ipairs(result.arguments) do
      if argument.role == "constant" then table.insert(unit.variables, argument.name) end
    end
  end
  return at, position(result.units[at + 1].kernels, kernel)
end

local function extents(step, name, scope)
  local field = step[name]
  local place = check.place_of(field, scope.job.place)
  local values = table.pack(check.resolve(field, scope.c, scope.s, scope.gpu))
  if type(values[1]) == "table" and not getmetatable(values[1]) then values = table.pack(table.unpack(values[1])) end
  if name == "cluster" and not values[1] then return { 0, 0, 0 } end
  check.that(values[1] and values.n <= 3, place, "%s must give one to three numbers: x, y and z", name)
  local result = {}
  for axis, letter in ipairs { "x", "y", "z" } do
    result[axis] = arguments.integer(values[axis] or 1, 0, math.maxinteger, place, name .. " " .. letter)
  end
  return result
end

local function named_argument(result, name, place)
  local names = {}
  for i, argument in ipairs(result.arguments) do
    if argument.role ~= "constant" and not argument.inline then
      if argument.name == name then return i - 1 end
      names[#names + 1] = argument.name
    end
  end
  check.that(false, place, "the job has no kernel argument '%s'%s", name, native.suggest(name, names))
end

local function step_arguments(result, step, scope, is_reference)
  local place, indices = check.place_of(step.args, scope.job.place), {}
  if step.args == nil then
    for i, argument in ipairs(result.arguments) do
      local left_out = argument.role == "constant" or argument.inline or argument.is_part
      left_out = left_out or is_reference and argument.role == "scratch"
      if not left_out then indices[#indices + 1] = i - 1 end
    end
    return indices
  end
  for i, item in ipairs(check.list(check.resolve(step.args, scope.s, scope.c, scope.gpu), place, "a step's args")) do
    if type(item) == "string" then
      indices[i] = named_argument(result, item, place)
    else
      check.that(check.is(item, "argument") and item.role == "derived", place, "a step's args are names, or gs.derived")
      indices[i] = #result.arguments
      table.insert(result.arguments, arguments.describe(item, place))
      result.arguments[#result.arguments].inline = true
    end
  end
  check.that(#indices <= MAX_ARGUMENTS, place, "a step takes at most %d arguments", MAX_ARGUMENTS)
  return indices
end

---Kernel Tuner defines block_size_x to grid_size_z for every kernel. A grid that depends on the size
---is compiled in, and so ties the variant to that size.
local function add_implied(unit, step, planned, scope)
  local job = scope.job
  job.implied[unit.source] = job.implied[unit.source] or native.implied_macros(unit.source, job.include)
  for _, name in ipairs(job.implied[unit.source]) do
    local field, axis = name:match "^%l+", ("xyz"):find(name:sub(-1))
    if not (unit.parameters[name] or unit.defines[name] or table.concat(unit.flags or {}):find(name)) then
      local plain = setmetatable({ s = scope.baked, gpu = scope.plain_gpu }, { __index = scope })
      local value = planned[field][axis]
      unit.defines[name] = macro_text(math.type(value) and value or extents(step, field, plain)[axis])
    end
  end
  return unit
end

local function kernel_launch(step, scope)
  local shared = check.resolve(step.shared, scope.c, scope.s, scope.gpu) or 0
  return {
    block = extents(step, "block", scope),
    grid = extents(step, "grid", scope),
    cluster = extents(step, "cluster", scope),
    shared = arguments.integer(shared, 0, math.maxinteger, check.place_of(step.shared, scope.job.place), "shared"),
    cooperative = check.resolve(step.cooperative, scope.c) and true or false,
    dependent = check.resolve(step.dependent, scope.c) and true or nil,
  }
end

local function launcher_call(step, scope)
  for _, field in ipairs(plan.LAUNCH_FIELDS) do
    local is_allowed = field == "launcher" or step[field] == nil
    check.that(is_allowed, scope.job.place, "a launcher makes its own launches; remove `%s`", field)
  end
  local none = { 0, 0, 0 }
  return { kind = "launcher", block = none, grid = none, cluster = none, shared = 0, cooperative = false }
end

local function add_step(result, step, scope, is_reference)
  local place, field = scope.job.place, step.launcher and "launcher" or "kernel"
  local kernel = check.text(check.resolve(step[field], scope.c, scope.baked), check.place_of(step[field], place), field)
  local planned = (step.launcher and launcher_call or kernel_launch)(step, scope)
  planned.prepares, planned.arguments = step.prepare and true or nil, step_arguments(result, step, scope, is_reference)
  local previous = result.steps[#result.steps]
  check.that(
    not (planned.prepares and previous and not previous.prepares),
    place,
    "the steps that prepare must come first"
  )
  local unit = unit_of(scope, step, is_reference)
  if step.launcher then
    unit.hosted, unit.libs = true, scope.job.libs
  else
    add_implied(unit, step, planned, scope)
  end
  planned.unit, planned.kernel = place_kernel(result, unit, kernel)
  table.insert(result.steps, planned)
end

local function check_in_place(output, list, place)
  for _, name in ipairs(output.in_place or {}) do
    local input
    for _, argument in ipairs(list) do
      input = argument.name == name and argument.role == "input" and argument or input
    end
    check.that(input, place, "in_place of '%s' names '%s', which is no gs.input", output.name, name)
    local types = arguments.TYPES
    check.that(
      not (math.type(input.count) and math.type(output.count))
        or input.count * types[input.type].bytes == output.count * types[output.type].bytes,
      place,
      "'%s' can be in place of '%s' only if they have the same bytes",
      output.name,
      name
    )
  end
end

function describe_arguments(scope)
  local job = layout.enter(scope).job
  local place, seen, checked = check.place_of(job.args, job.place), {}, false
  local given = check.list(check.resolve(job.args, scope.s, scope.c, scope.gpu), place, "args")
  local list, reads_config = composed.describe_all(given, scope, place)
  for _, argument in ipairs(list) do
    check.that(not seen[argument.c_name], argument.place, "two arguments are named '%s'", argument.name)
    check.that(
      argument.role == "derived" or not (job.size_positions[argument.name] or job.chosen[argument.name]),
      argument.place,
      "'%s' is also a size; rename it, or make it gs.derived",
      argument.name
    )
    check_in_place(argument, list, argument.place)
    seen[argument.c_name], checked, argument.place = true, checked or argument.rel ~= nil, nil
  end
  for _, argument in ipairs(job.strides and list or {}) do
    layout.apply(scope, argument, arguments.TYPES[argument.type].bytes)
  end
  check.that(checked, place, "args has no gs.output or gs.inout, so there would be nothing to check")
  return list, reads_config
end

local by_size = setmetatable({}, { __mode = "v" })

---`args` may build large tables, so it runs once for a size unless it can see the configuration.
local function arguments_for(scope)
  local args = scope.job.args
  local info = type(args) == "function" and debug.getinfo(args, "u")
  local is_unusual = scope.s ~= scope.baked or scope.asked or scope.job.strides
  if is_unusual or info and (info.nparams > 1 or info.isvararg) then return describe_arguments(scope) end
  local key = check.pairs_text(scope.s)
  if not by_size[key] then
    local list, reads_config = describe_arguments(scope)
    if reads_config then return list end
    by_size[key] = list
  end
  scope.job.latest_arguments = by_size[key] -- keeps it from the collector
  return table.move(by_size[key], 1, #by_size[key], 1, {})
end

local function steps_of(scope)
  local job = layout.enter(scope).job
  if not job.steps then return { job.only_step } end
  local place = check.place_of(job.steps, job.place)
  local steps = check.list(check.resolve(job.steps, scope.c, scope.s, scope.gpu), place, "steps")
  check.that(#steps > 0 and #steps <= MAX_STEPS, place, "a job has 1 to %d steps", MAX_STEPS)
  for i, step in ipairs(steps) do
    check.fields(step, plan.STEP_FIELDS, place, "step " .. i)
  end
  return steps
end

---@param scope Scope
---@param reference? gs.KernelReference Plans this in place of the job's own steps.
---@return table
function plan.make(scope, reference)
  local result = { arguments = arguments_for(scope), steps = {}, units = {}, unit_keys = {} }
  for _, step in ipairs(reference and { reference } or steps_of(scope)) do
    add_step(result, step, scope, reference ~= nil)
  end
  check.that(#result.arguments <= MAX_ARGUMENTS, scope.job.place, "a job has at most %d arguments", MAX_ARGUMENTS)
  check.that(
    not result.steps[#result.steps].prepares,
    scope.job.place,
    "every step prepares, so there is nothing to time"
  )
  for _, argument in ipairs(reference and {} or result.arguments) do
    result.units[1].flaw = result.units[1].flaw or argument.flaw
  end
  result.unit_keys = nil
  return result
end

local MOST_BRANCHES, MOST_SIZES = 10000, 16
plan.ANY_GPU = {
  name = "a GPU",
  arch = "sm_90",
  sm_count = 132,
  max_threads_per_block = 1024,
  max_shared_per_block = 227 << 10,
  l2_bytes = 50 << 20,
}

---Calls `steps` with every combination of the parameters that it reads.
local function prepares_at(job, size)
  local values, picks = {}, {}
  for _, parameter in ipairs(job.parameters) do
    values[parameter.name] = parameter.values
  end
  for _ = 1, MOST_BRANCHES do
    local read = {}
    local function choose(c, name)
      if not values[name] then return nil end
      read[#read + 1] = #values[name]
      picks[#read] = picks[#read] or 1
      c[name] = values[name][picks[#read]]
      return c[name]
    end
    local called, steps = pcall(check.resolve, job.steps, setmetatable({}, { __index = choose }), size, plan.ANY_GPU)
    if called and type(steps) == "table" and type(steps[1]) == "table" and steps[1].prepare then return true end
    while #picks > 0 and picks[#picks] >= (read[#picks] or 0) do
      picks[#picks] = nil
    end
    if #picks == 0 then return false end
    picks[#picks] = picks[#picks] + 1
  end
  return true
end

---Whether any configuration has a step that prepares. The header may not depend on which one wins.
---@param job table
---@return boolean
function plan.may_prepare(job)
  for i = 1, job.steps and math.min(#job.sizes, MOST_SIZES) or 0 do
    if prepares_at(job, choices.with(job, job.sizes[i])) then return true end
  end
  return false
end

---Finds the strides that the script reads. A plan that fails here fails again later, with a better message.
---@param job table
function plan.find_strides(job)
  local config = {}
  for _, parameter in ipairs(job.parameters) do
    config[parameter.name] = parameter.values[1]
  end
  local scope = plan.scope(job, job.baseline or config, job.sizes[1], plan.ANY_GPU)
  scope.asked = {}
  pcall(plan.make, scope)
  pcall(check.resolve, job.accepts, scope.c, scope.s, scope.gpu)
  if scope.asked[1] then layout.settle(job, table.move(scope.asked, 1, #scope.asked, 1, {}), scope:describe()) end
end

-- What a launcher does is not known, so the sizes that check it are those around a usual block.
local ANY_LAUNCH = { block = { 256, 1, 1 }, grid = { 1, 1, 1 } }

---@param scope Scope
---@return {block: integer[], grid: integer[]}[] shapes One for each step.
function plan.shapes(scope)
  local shapes = {}
  for i, step in ipairs(steps_of(scope)) do
    shapes[i] = step.launcher and ANY_LAUNCH
      or { block = extents(step, "block", scope), grid = extents(step, "grid", scope) }
  end
  return shapes
end

---Whether each step's block, and perhaps its grid, is within the limits of the GPU.
---@param scope Scope
---@param with_grid? boolean
---@return boolean
function plan.fits(scope, with_grid)
  for _, step in ipairs(steps_of(scope)) do
    local block = step.launcher and ANY_LAUNCH.block or extents(step, "block", scope)
    if block[1] * block[2] * block[3] > scope.gpu.max_threads_per_block or block[3] > MAX_BLOCK_Z then return false end
    local grid = with_grid and not step.launcher and extents(step, "grid", scope)
    if grid and (grid[1] >= 1 << 31 or math.max(grid[2], grid[3]) >= 1 << 16) then return false end
  end
  return true
end

return plan
