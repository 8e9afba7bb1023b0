---Checks a job's sizes and its domain, and reads lists of sizes from files.
local arguments = require "gridsmith.arguments"
local check = require "gridsmith.check"
local choices = require "gridsmith.choices"
local inputs = require "gridsmith.inputs"
local native = require "gridsmith.native"
local symbolic = require "gridsmith.symbolic"

local sizes = {}

local MAX_NAMES, MAX_SIZES, MAX_LISTED, MAX_VARIANTS, USUAL_VARIANTS = native.limits.size_names, 1000, 100000, 32, 8

---@type table<table, string> For each size from a file, its place there.
local origins = setmetatable({}, { __mode = "k" })

local function at(job, field) return check.place_of_field(job.place, field) end

---Rows that repeat a size add their weights.
---@param path string
---@return gs.Size[]
function sizes.read(path)
  local rows, list, seen = native.sheet(check.file(path, nil, "the list of sizes")), {}, {}
  local header = table.remove(rows, 1)
  check.that(#rows > 0 and #rows <= MAX_LISTED, path, "a list has 1 to %d sizes under its header", MAX_LISTED)
  inputs.note(path)
  for _, row in ipairs(rows) do
    local size, weight, place = {}, 1, ("%s:%d"):format(path, row.line)
    check.that(#row.cells <= #header.cells, place, "%d cells under a header of %d", #row.cells, #header.cells)
    for i, name in ipairs(header.cells) do
      local cell = row.cells[i] or ""
      local value = not cell:find "^[1-9]%d?%d?[.,]%d%d%d$" and tonumber((cell:gsub(",", "."))) or nil
      if name:lower() == "weight" then
        weight = cell == "" and 1 or value or header.is_plain and tonumber(cell)
        check.that(
          weight and weight >= 0 and weight < math.huge,
          place,
          "weight is '%s'; write a plain number, 0 or more",
          cell
        )
      elseif name ~= "" then
        check.that(size[name] == nil, path, "two columns are named '%s'", name)
        size[name] = check.that(
          value and math.tointeger(value) or cell:match "^%a[%w_]*$",
          place,
          "%s is '%s'; write a whole number, with no separators, or delete the column if it is no size",
          name,
          cell
        )
      end
    end
    local key = check.pairs_text(size)
    if not seen[key] then list[#list + 1], seen[key], origins[size], size.weight = size, size, place, 0 end
    seen[key].weight = seen[key].weight + weight
  end
  return list
end

---A spreadsheet may have changed the case of a heading. The job says which is meant, or else its code.
local function in_own_case(job, given)
  local size = {}
  for name, value in pairs(given) do
    local own = select(2, inputs.constants())[name] and name or name:lower()
    for _, known in ipairs(job.size_names or job.domain and check.sorted_keys(job.domain) or {}) do
      own = known:lower() == name:lower() and given[known] == nil and known or known == name and name or own
    end
    size[own] = value
  end
  origins[size] = origins[given]
  return size
end

local function size_list(job, field, most)
  local list, weights, seen, place = {}, {}, {}, at(job, field)
  local known = { "weight", table.unpack(job.size_names) }
  check.that(#check.list(job[field], place, field) <= most, place, "%s holds at most %d sizes", field, most)
  for i, given in ipairs(job[field]) do
    local here = origins[given] or place
    given = origins[given] and in_own_case(job, given) or given
    check.fields(given, known, here, ("item %d of %s"):format(i, field))
    list[i] = {}
    for _, name in ipairs(job.size_names) do
      check.that(given[name], here, "item %d of %s lacks '%s'; every size has the same names", i, field, name)
      check.that(
        not (origins[given] and type(given[name]) == "string"),
        here,
        "%s is '%s'; write a whole number, with no separators, or delete the column if it is no size",
        name,
        given[name]
      )
      list[i][name] = arguments.integer(given[name], 0, math.maxinteger, here, "the size " .. name)
    end
    check.that(not seen[check.pairs_text(list[i])], here, "item %d of %s repeats an earlier one", i, field)
    seen[check.pairs_text(list[i])], origins[list[i]] = true, here
    weights[list[i]] = not job.size_positions.weight and given.weight or 1
    check.that(math.type(weights[list[i]]) and weights[list[i]] >= 0, here, "a weight must be a number, 0 or more")
  end
  return list, weights
end

local function validate_names(job)
  local place, first = at(job, "sizes"), job.domain or job.sizes[1]
  local names = check.sorted_keys(origins[first] and in_own_case(job, first) or first)
  for i = #names, 1, -1 do
    if names[i] == "weight" and origins[first] then table.remove(names, i) end
  end
  job.size_names, job.size_positions = check.texts(job.size_names or names, place, "size_names"), {}
  check.that(#job.size_names <= MAX_NAMES, place, "a size has at most %d names", MAX_NAMES)
  for i, name in ipairs(job.size_names) do
    check.that(
      not job.size_positions[check.identifier(name, place, "the name of a size")],
      place,
      "size_names repeats '%s'",
      name
    )
    job.size_positions[name] = i - 1
  end
end

local function span_of(given, name, place)
  if math.type(given) then given = check.tag("span", { first = given, last = given }) end
  check.that(check.is(given, "span"), place, "domain.%s must come from gs.between or gs.one_of, or be one number", name)
  place = given.place or place
  local multiple = arguments.integer(given.multiple or 1, 1, 1 << 40, place, "the multiple")
  local least = arguments.integer(given.first, 0, 1 << 40, place, "the first size")
  local first = symbolic.ceil_div(least, multiple) * multiple
  local last = arguments.integer(given.last, 0, 1 << 40, place, "the last size") // multiple * multiple
  check.that(
    first <= last and last > 0,
    place,
    "domain.%s holds no size; give the first, the last and a multiple",
    name
  )
  return { first = first, last = last, multiple = multiple }
end

local function within(job, s)
  local terms = {}
  for i, span in ipairs(job.spans) do
    local value = s[job.size_names[i]]
    terms[i] = symbolic.all(
      symbolic.at_most(span.first, value),
      symbolic.at_most(value, span.last),
      span.multiple == 1 or symbolic.divides(span.multiple, value)
    )
  end
  return symbolic.all(table.unpack(terms))
end

---The domain becomes part of `accepts`. With no sizes listed, its middle stands in for one.
local function validate_domain(job, weights)
  local place, own, middle = at(job, "domain"), job.accepts, {}
  check.fields(job.domain, job.size_names, place, "domain")
  check.that(own ~= false, at(job, "accepts"), "a job with a domain accepts it; remove `accepts = false`")
  job.spans = {}
  for i, name in ipairs(job.size_names) do
    local span = span_of(job.domain[name], name, place)
    local mean = math.floor(math.sqrt(1.0 * span.first * span.last))
    job.spans[i], middle[name] = span, math.max(mean - mean % span.multiple, span.first)
  end
  function job.accepts(c, s, gpu)
    local inside = within(job, s)
    return inside and symbolic.all(inside, own == nil or check.resolve(own, c, s, gpu))
  end
  job.variants = arguments.integer(job.variants or USUAL_VARIANTS, 1, MAX_VARIANTS, at(job, "variants"), "variants")
  for _, size in ipairs(job.sizes or {}) do
    check.that(
      within(job, size),
      origins[size],
      "%s is outside the domain; widen that, or remove the size",
      check.pairs_text(size)
    )
  end
  if not job.sizes then
    job.sizes = { middle }
    return
  end
  local texts = {}
  for _, size in ipairs(job.sizes) do
    texts[size] = check.pairs_text(size)
  end
  table.sort(job.sizes, function(a, b)
    return weights[a] > weights[b] or weights[a] == weights[b] and texts[a] < texts[b]
  end)
  job.weights = {}
  for i, size in ipairs(job.sizes) do
    job.weights[i] = weights[size] + 0.0
  end
end

---Leaves the listed sizes that are for this case.
local function keep_own(job, field)
  local own = {}
  if not (job.axes and type(job[field]) == "table") then return end
  for _, given in ipairs(job[field]) do
    local size = type(given) == "table" and choices.own_size(job, given, origins[given] or at(job, field))
    if size then own[#own + 1], origins[size] = size, origins[given] end
  end
  check.that(own[1] or job.domain or field ~= "sizes", at(job, field), "sizes lists none for %s", job.name)
  job[field] = own[1] and own
end

---@param job table
function sizes.validate(job)
  local weights
  keep_own(job, "sizes")
  keep_own(job, "check_sizes")
  check.that(
    job.domain == nil or type(job.domain) == "table" and next(job.domain),
    at(job, "domain"),
    "domain must be such as { n = gs.between(1, 4096) }"
  )
  check.that(job.domain or not job.variants, at(job, "variants"), "variants has no effect without `domain`")
  job.sizes = job.sizes or not job.domain and { {} } or nil
  check.that(
    job.sizes == nil or type(job.sizes) == "table" and type(job.sizes[1]) == "table",
    at(job, "sizes"),
    "sizes must be a list such as { {n = 1024} }"
  )
  validate_names(job)
  if job.sizes then
    job.sizes, weights = size_list(job, "sizes", job.domain and MAX_LISTED or MAX_SIZES)
  end
  if job.domain then validate_domain(job, weights) end
  job.check_sizes = job.check_sizes and size_list(job, "check_sizes", MAX_SIZES)
  check.that(job.accepts or not job.check_sizes, at(job, "check_sizes"), "check_sizes has no effect without `accepts`")
end

return sizes
