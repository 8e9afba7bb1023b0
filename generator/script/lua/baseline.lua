---The configuration that the kernel's author would pick: one for every size, or a function of the size.
local check = require "gridsmith.check"
local plan = require "gridsmith.plan"

local baseline = {}

---@param job table
---@param given any
---@param place string
---@param what string
---@return gs.Config
local function as_config(job, given, place, what)
  local names, config = {}, {}
  for i, param in ipairs(job.parameters) do
    names[i] = param.name
  end
  check.fields(given, names, place, what)
  for _, param in ipairs(job.parameters) do
    local wanted = given[param.name]
    if wanted == nil and #param.values == 1 then wanted = param.values[1] end
    check.that(wanted ~= nil, place, "%s lacks a value for %s", what, param.name)
    for _, value in ipairs(param.values) do
      if value == wanted then config[param.name] = value end
    end
    local complaint = "%s has %s = %s, which is not among its values; add it there"
    check.that(config[param.name] ~= nil, place, complaint, what, param.name, check.show(wanted))
  end
  return config
end

---@param job table
---@param size gs.Size
---@param gpu gs.Gpu
---@return gs.Config? config Nil if the job has no baseline.
function baseline.at(job, size, gpu)
  if not job.baseline_of then return job.baseline end
  local scope, extents = plan.scope(job, {}, size, gpu), {}
  for i, name in ipairs(job.size_names) do
    extents[i] = name .. "=" .. size[name]
  end
  local what = "the baseline at " .. table.concat(extents, " ")
  return as_config(job, job.baseline_of(scope.s, scope.gpu), check.place_of(job.baseline_of, job.place), what)
end

---The checks try sizes that the function was never meant for. The first size's baseline then stands in.
---@param job table
---@param size gs.Size
---@param gpu gs.Gpu
---@return gs.Config?
function baseline.near(job, size, gpu)
  local answered, config = pcall(baseline.at, job, size, gpu)
  return answered and config or job.baseline
end

---Leaves in `job.baseline` a configuration, which for a function is the first size's.
---@param job table
function baseline.validate(job)
  if type(job.baseline) == "function" then
    job.baseline_of = job.baseline
    job.baseline = baseline.at(job, job.sizes[1], plan.ANY_GPU)
  elseif job.baseline then
    job.baseline = as_config(job, job.baseline, check.place_of_field(job.place, "baseline"), "baseline")
  end
end

return baseline
