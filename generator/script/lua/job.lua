---The methods that C calls on a loaded script. generator/model/job.h says what each gives.
local awkward = require "gridsmith.awkward"
local check = require "gridsmith.check"
local native = require "gridsmith.native"
local plan = require "gridsmith.plan"
local reach = require "gridsmith.reach"
local record = require "gridsmith.record"
local reference = require "gridsmith.reference"
local sizes = require "gridsmith.sizes"
local validate = require "gridsmith.validate"

local MAX_JOBS = 1000

local methods = {}
local job

---Reading a parameter through this tells C that the constraint depends on it.
local watched = setmetatable({}, { __index = native.read_parameter })

---Lets a script `require` the modules beside it, and notes them as its inputs.
local function add_searcher(folder, modules)
  table.insert(package.searchers, 2, function(name)
    local relative = name:gsub("%.", "/") .. ".lua"
    if not native.exists(relative) then return ("no file '%s/%s'"):format(folder, relative) end
    modules[#modules + 1] = relative
    return native.load(folder .. "/" .. relative)
  end)
end

---Steps that are a function cannot be seen without a configuration, so the script's text decides.
local function prepares()
  if type(job.steps) ~= "table" then return job.steps and job.text:find "%f[%w_]prepare%s*=" and true or nil end
  return type(job.steps[1]) == "table" and job.steps[1].prepare and true or nil
end

---@param member integer Among the jobs that the script returns, from 0.
---@return table description
function methods.open(member)
  local modules, constraints, c_names = {}, {}, {}
  add_searcher(native.folder, modules)
  local chunk, text = native.load(native.path)
  local jobs = chunk()
  local is_list = type(jobs) == "table" and not getmetatable(jobs) and jobs[1]
  jobs = is_list and check.list(jobs, native.path, "the jobs") or { jobs }
  check.that(#jobs <= MAX_JOBS, native.path, "a script returns at most %d jobs", MAX_JOBS)
  job = validate(jobs[member + 1], native.path, text)
  table.move(sizes.files, 1, #sizes.files, #modules + 1, modules)
  for i, constraint in ipairs(job.where) do
    constraints[i] = check.place_of(constraint, job.place)
  end
  for i, name in ipairs(job.size_names) do
    c_names[i] = check.c_name(name)
  end
  return {
    size_c_names = c_names,
    name = job.name,
    parameters = job.parameters,
    sizes = job.sizes,
    domain = job.spans,
    weights = job.weights,
    variants = job.variants,
    siblings = #jobs,
    size_names = job.size_names,
    constraints = constraints,
    checks_off = job.checks_off,
    states_check_sizes = job.check_sizes ~= nil,
    include = job.include,
    budget = { evals = job.budget.evals and math.floor(job.budget.evals), seconds = job.budget.seconds },
    reference = job.reference_kind,
    compiler = job.compiler,
    main = job.main,
    modules = modules,
    objective = type(job.objective) == "function" and "function" or job.objective or "time",
    energy = job.energy or job.objective == "energy",
    objectives = job.objectives,
    flush = job.flush ~= false and job.timing ~= "graph",
    prepares = prepares(),
    graph = job.timing == "graph" or nil,
    reference_parameters = job.reference_parameters[1] and job.reference_parameters,
    accepts = job.accepts and true or false,
  }
end

---@return gs.Config baseline Empty if there is none.
function methods.baseline() return job.baseline or {} end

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
---@return table
function methods.plan(config, size, gpu) return plan.make(plan.scope(job, config, size, gpu)) end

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
function methods.ragged_sizes(...) return awkward.ragged_sizes(job, ...) end

---@return table
function methods.rays(...) return reach.rays(job, ...) end

---@return gs.Size[]
function methods.probes(...) return reach.probes(job, ...) end

---@return gs.Size[]
function methods.served(...) return reach.served(job, ...) end

---@param size gs.Size
---@return table
function methods.work(size)
  local place = check.place_of(job.work, job.place)
  local work =
    check.fields(check.resolve(job.work, check.strict(size, "the size")) or {}, { "bytes", "flops" }, place, "work")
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
  result.config, result.size = config, check.strict(size, "the size")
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
