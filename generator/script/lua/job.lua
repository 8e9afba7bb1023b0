---The methods that C calls on a loaded script. generator/model/questions.h says what each gives.
local awkward = require "gridsmith.awkward"
local baseline = require "gridsmith.baseline"
local check = require "gridsmith.check"
local choices = require "gridsmith.choices"
local inputs = require "gridsmith.inputs"
local layout = require "gridsmith.layout"
local native = require "gridsmith.native"
local plan = require "gridsmith.plan"
local reach = require "gridsmith.reach"
local record = require "gridsmith.record"
local reference = require "gridsmith.reference"
local signature = require "gridsmith.signature"
local validate = require "gridsmith.validate"

local MAX_JOBS = 1000

local methods = {}
local job

---Reading a parameter through this tells C that the constraint depends on it.
local watched = setmetatable({}, { __index = native.read_parameter })

---@param member integer Among the jobs that the script returns, from 0.
---@return table description
function methods.open(member)
  local constraints, c_names = {}, {}
  inputs.watch()
  local jobs = inputs.load(native.path)()
  local is_list = type(jobs) == "table" and not getmetatable(jobs) and jobs[1]
  jobs = choices.expand(is_list and check.list(jobs, native.path, "the jobs") or { jobs })
  check.that(#jobs <= MAX_JOBS, native.path, "a script returns at most %d jobs", MAX_JOBS)
  job = validate(jobs[member + 1] or {}, native.path)
  if select(2, inputs.constants()).stride then plan.find_strides(job) end
  for i, constraint in ipairs(job.where) do
    constraints[i] = check.place_of(constraint, job.place)
  end
  for i, name in ipairs(job.size_names) do
    c_names[i] = check.c_name(name)
  end
  return {
    size_c_names = c_names,
    name = job.name,
    group = job.group and { name = job.group, axes = job.axes, chosen = job.chosen, order = job.call_order },
    backward = job.backward,
    stride_count = job.stride_count,
    parameters = job.parameters,
    sizes = job.sizes,
    domain = job.spans,
    weights = job.weights,
    variants = job.variants,
    siblings = #jobs,
    size_names = job.size_names,
    constraints = constraints,
    checks_off = job.checks_off,
    specialize = job.specialize,
    states_check_sizes = job.check_sizes ~= nil,
    include = job.include,
    budget = { evals = job.budget.evals and math.floor(job.budget.evals), seconds = job.budget.seconds },
    reference = job.reference_kind,
    compiler = job.compiler,
    main = job.main,
    captured = job.captured,
    objective = type(job.objective) == "function" and "function" or job.objective or "time",
    energy = job.energy or job.objective == "energy",
    objectives = job.objectives,
    flush = job.flush ~= false and job.timing ~= "graph",
    prepares = plan.may_prepare(job) or nil,
    graph = job.timing == "graph" or nil,
    reference_parameters = job.reference_parameters[1] and job.reference_parameters,
    accepts = job.accepts and true or false,
  }
end

---@return gs.Config baseline Empty if there is none.
function methods.baseline() return job.baseline or {} end

---@return gs.Config
function methods.baseline_at(...) return baseline.at(job, ...) end

---@return string|function|nil search
---@return string place
function methods.search() return job and job.search, job and check.place_of_field(job.place, "search") end

---@param size gs.Size
---@param gpu gs.Gpu
---@return fun(number: integer): boolean
function methods.constraints_at(size, gpu)
  local scope = plan.scope(job, {}, size, gpu)
  local implied = { plan.fits, function() return check.resolve(job.accepts, watched, scope.s, scope.gpu) end }
  scope.c = watched
  return function(number)
    layout.enter(scope).sketched = nil
    if number > #job.where then
      local answered, verdict = pcall(implied[number - #job.where], scope) -- planning reports an error better
      return not answered or verdict ~= false
    end
    local verdict = job.where[number](watched, scope.s, scope.gpu)
    if type(verdict) == "boolean" then return verdict end
    local place = check.place_of(job.where[number], job.place)
    check.that(false, place, "a constraint must return true or false, not %s", check.show(verdict))
  end
end

---@param config gs.Config
---@param size gs.Size
---@param gpu gs.Gpu
---@param spacing Spacing
---@return table
function methods.plan(config, size, gpu, spacing)
  local scope, is_dense = plan.scope(job, config, size, gpu), spacing.kind == "dense"
  scope.spacing = spacing
  check.that(is_dense or not job.accepts or record.accepted(scope), job.place, "`accepts` refuses those strides")
  local made = plan.make(scope)
  check.that(is_dense or scope.is_spaced, job.place, "that size has no such strides")
  return made
end

---@return table
function methods.shapes(...) return signature.shapes(job, ...) end

---@param config gs.Config
---@param size gs.Size
---@param gpu gs.Gpu
---@return table
function methods.reference(config, size, gpu) return reference.make(plan.scope(job, config, size, gpu)) end

---@return table
function methods.record(...) return record.make(job, ...) end

---@return gs.Size[]
function methods.check_sizes(...) return reach.check_sizes(job, ...) end

---@return gs.Size[]
function methods.awkward_sizes(...) return awkward.sizes(job, ...) end
---@return gs.Size[]
function methods.ragged_sizes(...) return awkward.ragged_sizes(job, ...) end

---@return table
function methods.larger_sizes(...) return reach.larger_sizes(job, ...) end

methods.files = inputs.files

---@return gs.Size[]
function methods.probes(...) return reach.probes(job, ...) end

---@return gs.Size[]
function methods.served(...) return reach.served(job, ...) end

---@param size gs.Size
---@return table
function methods.work(size)
  local place = check.place_of(job.work, job.place)
  local work =
    check.fields(check.resolve(job.work, choices.with(job, size)) or {}, { "bytes", "flops" }, place, "work")
  for key, value in pairs(work) do
    check.that(math.type(value), place, "work.%s must be a number", key)
  end
  return work
end

---@param config gs.Config
---@param size gs.Size
---@param result table
---@return number
function methods.score(config, size, result)
  result.config, result.size = config, choices.with(job, size)
  for _, figure in ipairs { "spread_ms", "registers", "local_bytes", "shared_bytes", "occupancy" } do
    result[figure] = result[figure] or 0
  end
  local score =
    job.objective(check.strict(result, job.energy and "a result" or "a result (set `energy = true` for energy_mj)"))
  check.that(
    math.type(score) and score * 0 == 0,
    check.place_of(job.objective, job.place),
    "an objective must return a finite number, not %s",
    check.show(score)
  )
  return score
end

return methods
