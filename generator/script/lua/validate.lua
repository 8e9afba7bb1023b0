---Checks the fields of a job that do not depend on a configuration, and fills in defaults.
local arguments = require "gridsmith.arguments"
local baseline = require "gridsmith.baseline"
local check = require "gridsmith.check"
local choices = require "gridsmith.choices"
local functions = require "gridsmith.functions"
local native = require "gridsmith.native"
local plan = require "gridsmith.plan"
local sizes = require "gridsmith.sizes"

local MAX_PARAMETERS, MAX_CONSTRAINTS = native.limits.parameters, 1000
local FIELDS = {
  "name",
  "source",
  "kernel",
  "launcher",
  "libs",
  "sizes",
  "size_names",
  "domain",
  "variants",
  "params",
  "where",
  "baseline",
  "block",
  "grid",
  "shared",
  "cluster",
  "cooperative",
  "dependent",
  "steps",
  "args",
  "flags",
  "include",
  "defines",
  "arch",
  "compiler",
  "init",
  "reference",
  "verify",
  "rival",
  "backward",
  "tolerance",
  "accepts",
  "check_sizes",
  "checks",
  "specialize",
  "work",
  "search",
  "budget",
  "objective",
  "energy",
  "flush",
  "timing",
  "main",
  "captured",
}

local function at(job, field) return check.place_of_field(job.place, field) end

local function validate_parameter(param)
  local place, seen = param.place, {}
  check.identifier(param.name, place, "a parameter's name")
  check.list(param.values, place, "the values of " .. param.name)
  check.that(
    #param.values > 0 and #param.values <= check.MAX_VALUES,
    place,
    "%s must have 1 to %d values",
    param.name,
    check.MAX_VALUES
  )
  for _, value in ipairs(param.values) do
    if type(value) == "string" then check.text(value, place, "a value of " .. param.name) end
    check.that(
      type(value) == "string" or type(value) == "boolean" or math.type(value) and value * 0 == 0,
      place,
      "%s holds %s; values are finite numbers, booleans or strings",
      param.name,
      check.show(value)
    )
    check.that(not seen[value], place, "%s lists %s twice", param.name, check.show(value))
    seen[value] = true
  end
  return check.fields(param.options or {}, { "macro" }, place, "the table of options").macro ~= false
end

local function validate_parameters(job)
  local place, seen = at(job, "params"), {}
  check.that(
    #check.list(job.params, place, "params") <= MAX_PARAMETERS,
    place,
    "a job has at most %d parameters",
    MAX_PARAMETERS
  )
  job.macros, job.parameters = {}, {}
  for i, param in ipairs(job.params) do
    check.that(check.is(param, "param"), place, "item %d of params must come from gs.param", i)
    job.macros[param.name or ""] = validate_parameter(param) or nil
    check.that(not seen[param.name], param.place, "two parameters are named '%s'", param.name)
    seen[param.name], job.parameters[i] = true, { name = param.name, values = param.values }
  end
end

local function validate_launch(job)
  for _, field in ipairs { "kernel", "block", "grid" } do
    check.that(job.steps or job.launcher or job[field], job.place, "the job lacks `%s`", field)
  end
  job.only_step = {}
  for _, field in ipairs(plan.LAUNCH_FIELDS) do
    check.that(not job.steps or job[field] == nil, job.place, "a job with `steps` gives `%s` in each step", field)
    job.only_step[field] = job[field]
  end
  local libs = {}
  for i, name in ipairs(check.texts(job.libs, at(job, "libs"), "libs")) do
    libs[i] = (name:find "^%-" or name:find "[/.]") and name or "-l" .. name
  end
  check.that(not libs[1] or job.launcher or job.steps, at(job, "libs"), "only a launcher can be linked with `libs`")
  check.that(not job.launcher or job.compiler ~= "nvrtc", at(job, "compiler"), "only nvcc compiles a launcher")
  job.libs, job.compiler = libs[1] and libs, job.launcher and "nvcc" or job.compiler
end

local function is_in_c(reference) return check.is(reference, "reference") and reference.kind == "c" end

local function validate_reference(job)
  local given = job.reference
  check.that(given or job.baseline, job.place, "the job needs a `reference` or a `baseline`, to check variants against")
  check.that(
    not given or check.is(given, "reference"),
    at(job, "reference"),
    "reference must come from gs.c_reference, gs.python_reference, gs.kernel_reference or gs.expect"
  )
  local is_init = not job.init or check.is(job.init, "init")
  check.that(is_init, at(job, "init"), "init must come from gs.c_init or gs.python_init")
  check.that(
    not job.verify or is_in_c(job.verify) and not functions.describe(job.verify).device,
    at(job, "verify"),
    "verify must come from gs.c_reference, without `device`"
  )
  check.that(
    not job.rival or is_in_c(job.rival) and functions.describe(job.rival).device,
    at(job, "rival"),
    "rival must come from gs.c_reference, with {device = true}"
  )
  job.reference_kind = given and given.kind or "baseline"
  for _, c_function in pairs { job.init, job.verify, given and given.file and given } do
    if c_function then functions.describe(c_function) end
  end
  if job.reference_kind == "kernel" then
    check.fields(given.step, { "params", table.unpack(plan.STEP_FIELDS) }, given.place, "gs.kernel_reference")
    local source = given.step.source or job.source
    check.that(type(source) ~= "function", given.place, "a reference has one source; name it in its own `source`")
    check.file(source, given.place, "the source")
  end
  local options, names = given and (given.step or given.options) or {}, {}
  for i, parameter in ipairs(job.parameters) do
    names[i], names[parameter.name] = parameter.name, true
  end
  job.reference_parameters = check.texts(options.params, given and given.place, "params")
  for _, name in ipairs(job.reference_parameters) do
    check.that(
      names[name],
      given.place,
      "there is no parameter '%s'%s",
      name,
      native.suggest(name, { table.unpack(names) })
    )
  end
end

local function validate_choice(job, field, allowed)
  local value = job[field]
  for _, choice in ipairs(allowed) do
    if value == nil or value == choice or "a " .. type(value) == choice then return end
  end
  check.that(
    false,
    at(job, field),
    "%s cannot be %s%s",
    field,
    check.show(value),
    native.suggest(tostring(value), allowed)
  )
end

local function validate_search(job)
  local place = at(job, "where")
  job.where = type(job.where) == "function" and { job.where } or check.list(job.where or {}, place, "where")
  check.that(#job.where <= MAX_CONSTRAINTS, place, "where holds at most %d functions", MAX_CONSTRAINTS)
  for i, constraint in ipairs(job.where) do
    check.that(type(constraint) == "function", place, "item %d of where must be a function(c, s, gpu)", i)
  end
  job.budget = check.fields(job.budget or {}, { "evals", "seconds" }, at(job, "budget"), "budget")
  for key, value in pairs(job.budget) do
    check.that(
      math.type(value) and value >= (key == "evals" and 1 or 1e-3) and value < 1e12,
      at(job, "budget"),
      "budget.%s must be a positive number",
      key
    )
  end
  validate_choice(job, "search", { "a string", "a function" })
  if type(job.objective) == "table" then
    local both = check.texts(job.objective, at(job, "objective"), "objective")
    local text = table.concat(both, " ")
    check.that(
      text == "time energy" or text == "energy time" or #both == 1,
      at(job, "objective"),
      'several objectives are "time" and "energy", in either order'
    )
    job.objective, job.objectives, job.energy = both[1], both[2] and both, job.energy or both[2] ~= nil
  end
  validate_choice(job, "objective", { "time", "energy", "a function" })
end

local function validate_checks(job)
  local place = job.checks ~= nil and at(job, "checks") or nil
  local given = check.fields(job.checks == nil and {} or job.checks, native.checks, place, "checks")
  job.checks_off = {}
  for _, name in ipairs(check.sorted_keys(given)) do
    if not check.flag(given[name], place, "checks." .. name) then table.insert(job.checks_off, name) end
  end
end

local function validate_specialize(job)
  local given, known = job.specialize, native.specializations
  if given == nil or type(given) == "boolean" then
    job.specialize = given == false and {} or known
    return
  end
  local place, allowed = at(job, "specialize"), {}
  check.that(type(given) ~= "function", place, 'specialize is true, false or a list such as {"block", "restrict"}')
  for _, name in ipairs(known) do
    allowed[name] = true
  end
  job.specialize = check.texts(given, place, "specialize")
  for _, name in ipairs(job.specialize) do
    check.that(allowed[name], place, "there is no specialization '%s'%s", name, native.suggest(name, known))
  end
end

---What it names is in another job, and so is looked for only when both are emitted.
local function validate_backward(job)
  local place = at(job, "backward")
  local given = type(job.backward) == "string" and { job = job.backward } or job.backward
  check.fields(given, { "job", "gradients" }, place, "backward")
  job.backward = { job = check.identifier(given.job, place, "backward.job"), gradients = {}, place = place }
  check.that(type(given.gradients or {}) == "table", place, 'backward.gradients must be such as {y = "dy", x = "dx"}')
  for name, gradient in pairs(given.gradients or {}) do
    job.backward.gradients[check.identifier(name, place, "an argument's name")] =
      check.identifier(gradient, place, "the name of a gradient")
  end
end

---@param case table One of those that choices.expand gives.
---@param path string
---@return table job
return function(case, path)
  local tagged = case.job
  check.that(check.is(tagged, "job"), path, "a script must end with `return gs.job { ... }`")
  local job = { place = tagged.place or path .. ":1", implied = {}, found = {} }
  for key, value in pairs(check.fields(tagged.fields, FIELDS, job.place, "a job")) do
    job[key] = value
  end
  for _, field in ipairs { "name", "source", "args" } do
    check.that(job[field], job.place, "the job lacks `%s`", field)
  end
  check.identifier(job.name, at(job, "name"), "name")
  check.that(
    not (job.name == "cache" or job.name == "runtime" or (job.name .. "_"):find "^gs_"),
    at(job, "name"),
    "the name '%s' is reserved; choose another",
    job.name
  )
  choices.apply(job, case.axes, case.chosen)
  if job.backward ~= nil then validate_backward(job) end
  if type(job.source) ~= "function" then check.file(job.source, at(job, "source"), "the source") end
  job.main = job.main and check.file(job.main, at(job, "main"), "main")
  job.captured = job.captured and check.text(job.captured, at(job, "captured"), "captured")
  job.include = check.texts(job.include, at(job, "include"), "include")
  job.tolerance = job.tolerance and arguments.tolerance(job.tolerance, at(job, "tolerance"))
  check.that(
    not job.arch or tostring(job.arch):find "^sm_%d+%l?$",
    at(job, "arch"),
    "arch must be a target such as 'sm_90a'"
  )
  validate_choice(job, "compiler", { "nvrtc", "nvcc" })
  validate_choice(job, "accepts", { "a boolean", "a function" })
  validate_choice(job, "energy", { "a boolean" })
  validate_choice(job, "flush", { "a boolean" })
  validate_choice(job, "timing", { "events", "graph" })
  check.that(
    job.timing ~= "graph" or not job.flush,
    at(job, "flush"),
    "launches in a graph share a warm cache; remove `flush`"
  )
  job.params = job.params or {}
  validate_parameters(job)
  if not (job.params[1] or job.reference) then job.baseline = job.baseline or {} end
  sizes.validate(job)
  baseline.validate(job)
  validate_launch(job)
  validate_reference(job)
  validate_search(job)
  validate_checks(job)
  validate_specialize(job)
  return job
end
