---gs.one_of. A job with such axes stands for one job for each combination of their values, which is its case.
local check = require "gridsmith.check"

local choices = {}

local MAX_CASES, MAX_AXES = 64, 8
---Those that may be a function of the choices.
local BY_CASE = { "reference", "verify", "rival", "init", "tolerance", "params" }

local function check_axis(name, given)
  local seen = {}
  check.identifier(name, given.place, "the name of an axis")
  check.that(#given.values > 0, given.place, "gs.one_of needs at least one value")
  for _, value in ipairs(given.values) do
    local is_name = type(value) == "string" and #value <= 40 and value:find "^%a[%w_]*$"
    check.that(
      (is_name or math.type(value) == "integer" and value >= 0) and type(value) == type(given.values[1]),
      given.place,
      "domain.%s holds %s; gs.one_of takes either names or whole numbers from 0",
      name,
      check.show(value)
    )
    check.that(not seen[tostring(value):upper()], given.place, "domain.%s lists %s twice", name, check.show(value))
    seen[tostring(value):upper()] = true
  end
end

---In the order of `size_names`, or else of the alphabet.
local function axes_of(fields)
  local axes, domain = {}, type(fields) == "table" and type(fields.domain) == "table" and fields.domain or {}
  local names, seen = type(fields) == "table" and type(fields.size_names) == "table" and fields.size_names or {}, {}
  for _, list in ipairs { names, check.sorted_keys(domain) } do
    for _, name in ipairs(list) do
      if check.is(domain[name], "choice") and not seen[name] then
        check_axis(name, domain[name])
        axes[#axes + 1], seen[name] = { name = name, values = domain[name].values }, true
      end
    end
  end
  return axes
end

---@param jobs any[] What the script returned.
---@return {job: any, axes?: table[], chosen?: table<string, gs.Value>}[] cases
function choices.expand(jobs)
  local cases = {}
  for _, job in ipairs(jobs) do
    local axes, count = check.is(job, "job") and axes_of(job.fields) or {}, 1
    check.that(#axes <= MAX_AXES, axes[1] and job.place, "a domain has at most %d axes from gs.one_of", MAX_AXES)
    for _, axis in ipairs(axes) do
      count = count * #axis.values
      check.that(count <= MAX_CASES, job.place, "the values of gs.one_of make more than %d combinations", MAX_CASES)
    end
    for number = 0, count - 1 do
      local chosen, rest = {}, number
      for i = #axes, 1, -1 do
        chosen[axes[i].name], rest = axes[i].values[rest % #axes[i].values + 1], rest // #axes[i].values
      end
      cases[#cases + 1] = { job = job, axes = axes[1] and axes, chosen = axes[1] and chosen }
    end
  end
  return cases
end

local function without(object, chosen)
  local rest = {}
  for key, value in pairs(object) do
    rest[key] = chosen[key] == nil and value or nil
  end
  return rest
end

---Gives the job its case's name, and takes the axes out of its domain and its names of sizes.
---@param job table
---@param axes? table[]
---@param chosen? table<string, gs.Value>
function choices.apply(job, axes, chosen)
  job.axes, job.chosen = axes, chosen or {}
  if not axes then return end
  job.group, job.domain = job.name, without(job.domain, chosen)
  job.domain = next(job.domain) and job.domain or nil
  for _, axis in ipairs(axes) do
    job.name = job.name .. "_" .. chosen[axis.name]
  end
  for _, field in ipairs(BY_CASE) do
    job[field] = check.resolve(job[field], check.strict(chosen, "the values of gs.one_of"))
  end
  local given = job.size_names and check.texts(job.size_names, job.place, "size_names")
  job.size_names = given and {}
  for _, name in ipairs(given or {}) do
    job.size_names[#job.size_names + 1] = chosen[name] == nil and name or nil
  end
  job.call_order = given
end

---A listed size that names a value is for that case alone.
---@param job table
---@param given table
---@param place string?
---@return table? size Without the axes; nil if it is another case's.
function choices.own_size(job, given, place)
  for _, axis in ipairs(job.axes or {}) do
    local value, is_known = given[axis.name], false
    for _, known in ipairs(axis.values) do
      is_known = is_known or known == value
    end
    check.that(value == nil or is_known, place, "%s is %s, which its gs.one_of lacks", axis.name, check.show(value))
    if value ~= nil and value ~= job.chosen[axis.name] then return nil end
  end
  return job.axes and without(given, job.chosen) or given
end

---What the script's functions see as `s`.
---@param job table
---@param size gs.Size
---@return gs.Size
function choices.with(job, size)
  local s = check.strict(size, "the size")
  for name, value in pairs(job.chosen) do
    s[name] = value
  end
  return s
end

return choices
