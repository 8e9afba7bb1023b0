---The lines of a captured kernel's script that say how it is launched, and what is tuned.
local cuda = require "gridsmith.cuda"
local formulas = require "gridsmith.capture.formulas"
local geometry = require "gridsmith.capture.geometry"
local launches = require "gridsmith.capture.launches"

local LETTERS, WARP, MOST_Z = { "X", "Y", "Z" }, 32, 64

local function without_last_ones(items)
  while #items > 1 and items[#items] == "1" do
    items[#items] = nil
  end
  return items
end

---A field whose value is one or more expressions, as a function if any reads c, s or gpu.
local function field(name, items, note)
  local text, names = table.concat(items, ", "), ""
  local reads_size = text:find "%f[%w]s%." or text:find "seen%(s"
  if text:find "gpu%." then
    names = "c, s, gpu"
  elseif reads_size or text:find "%f[%w]c%." then
    names = (text:find "%f[%w]c%." and "c" or "_") .. (reads_size and ", s" or "")
  end
  local value = names ~= "" and ("function(%s) return %s end"):format(names, text)
    or items[2] and "{" .. text .. "}"
    or text
  return (note and "  -- " .. note .. "\n" or "") .. ("  %s = %s,\n"):format(name, value)
end

---The powers of two that make sense, and whatever the program used.
local function extents_to_try(study, axis, is_alone)
  local usual = study.cases[1].usual.block
  local others = is_alone and geometry.threads(usual) // usual[axis] or 1
  local least = is_alone and math.max(WARP // others, 1) or axis == 1 and 8 or 1
  local most =
    math.min(study.most_threads // others, axis == 3 and MOST_Z or not is_alone and axis > 1 and 32 or 1024)
  local seen, values = {}, {}
  for exponent = 0, 10 do
    seen[1 << exponent] = least <= 1 << exponent and 1 << exponent <= most or nil
  end
  for _, case in ipairs(study.cases) do
    seen[case.usual.block[axis]] = true
  end
  for value in pairs(seen) do
    values[#values + 1] = value
  end
  table.sort(values)
  return "{" .. table.concat(values, ", ") .. "}"
end

local function add_parameter(launch, name, values, baseline)
  table.insert(launch.params, ('    gs.param("%s", %s, {macro = false}),\n'):format(name, values))
  table.insert(launch.baseline, ("%s = %d"):format(name, baseline))
end

local function add_block(writer, launch)
  local study, free, fixed = writer.study, {}, {}
  for axis, own in ipairs(study.axes) do
    free[#free + 1] = own.is_free and axis or nil
    launch.block[axis] = own.block_name and "s." .. own.block_name or tostring(study.cases[1].usual.block[axis])
    fixed[#fixed + 1] = not own.is_free and launch.block[axis] ~= "1" and LETTERS[axis]:lower() or nil
  end
  for _, axis in ipairs(free) do
    local name = #free == 1 and axis == 1 and "BLOCK" or "BLOCK_" .. LETTERS[axis]
    launch.block[axis] = "c." .. name
    add_parameter(launch, name, extents_to_try(study, axis, #free == 1), study.cases[1].usual.block[axis])
  end
  if #free > 1 then
    local threads = table.concat(without_last_ones { table.unpack(launch.block) }, " * ")
    local least = math.min(WARP, geometry.threads(study.cases[1].usual.block))
    table.insert(
      launch.where,
      ("function(c) return %d <= %s and %s <= %d end"):format(least, threads, threads, study.most_threads)
    )
  end
  if fixed[1] then
    local note = "The block is fixed in %s: the kernel did not work with another. If it is made to, add a gs.param."
    launch.block_note = note:format(table.concat(fixed, " and "))
  elseif study.most_threads < 1024 and free[1] then
    launch.block_note =
      "The kernel has shared memory, so no block is larger than the program's; add any that it can take."
  end
end

local function grid_of(writer, launch, axis, own)
  local block = launch.block[axis]
  if own.size_name and own.scales then
    table.insert(launch.where, ("function(c, s) return s.%s %% %s == 0 end"):format(own.size_name, block))
  end
  if own.size_name then
    launch.grid_notes[1] = "The kernel trusts its grid, so that is one of the sizes, and the caller passes it."
    return "s." .. own.size_name .. (own.scales and " // " .. block or "")
  end
  if own.formula then return formulas.grid_text(own.formula, block) end
  local work = writer.seen(
    function(case) return case.usual.grid[axis] * (own.scales and case.usual.block[axis] or 1) end
  )
  if (work ~= "1" or own.scales) and not own.strides then
    writer.has_fixed, launch.grid_notes[2] = true, "FIXED: the grid is as it was seen."
  end
  return own.scales and ("gs.ceil_div(%s, %s)"):format(work, block) or work
end

local function add_grid(writer, launch)
  for axis, own in ipairs(writer.study.axes) do
    launch.grid[axis] = grid_of(writer, launch, axis, own)
  end
  if writer.study.axes[1].strides then
    add_parameter(launch, "WAVES", "{0, 2, 4, 8, 16, 32}", 0)
    launch.grid[1] = "c.WAVES > 0 and c.WAVES * gpu.sm_count or " .. launch.grid[1]
    launch.grid_notes[3] =
      "The kernel strides over its grid. WAVES is the blocks for each SM, or 0 for the program's grid."
  end
end

---With no formula it is the most that the program gave at that size, which is enough for any block tried.
local function shared_of(writer, launch)
  local study, observations, names = writer.study, {}, { "threads", table.unpack(writer.study.size_names) }
  for i, shape in ipairs(study.shapes) do
    observations[i] = { size = launches.size_of(study, shape), value = shape.shared }
    observations[i].size.threads = geometry.threads(shape.block)
  end
  local threads = table.concat(without_last_ones { table.unpack(launch.block) }, " * ")
  local formula = formulas.of_count({ "threads" }, observations)
    or #study.cases > 2 and formulas.of_count(names, observations)
  if formula == "0" then return "" end
  if formula and not tonumber(formula) then
    return field("shared", { (formula:gsub("s%.threads%f[^%w_]", threads)) })
  end
  writer.has_fixed = true
  local most = writer.seen(function(case)
    local bytes = 0
    for _, shape in ipairs(case.shapes) do
      bytes = math.max(bytes, shape.shared)
    end
    return bytes
  end)
  return field("shared", { most }, "FIXED: the bytes that the program gave.")
end

local function attributes_of(study)
  local shape, reach = study.cases[1].kept, table.concat(study.reach, " ")
  local cluster = shape.cluster[1] > 0 and ("  cluster = {%s},\n"):format(table.concat(shape.cluster, ", ")) or ""
  local waits = cuda.mentions(reach, "cudaGridDependencySynchronize") or reach:find "griddepcontrol%.wait"
  return cluster .. (shape.cooperative and "  cooperative = true,\n" or "") .. (waits and "  dependent = true,\n" or "")
end

local function joined_notes(notes)
  local present = {}
  for i = 1, 3 do
    present[#present + 1] = notes[i]
  end
  return present[1] and table.concat(present, "\n  -- ")
end

---@param writer Writer
---@return string
return function(writer)
  local launch = { params = {}, baseline = {}, where = {}, block = {}, grid = {}, grid_notes = {} }
  add_block(writer, launch)
  add_grid(writer, launch)
  writer.block_width = launch.block[1]
  local shared = shared_of(writer, launch)
  return table.concat {
    launch.params[1] and "  params = {\n" .. table.concat(launch.params) .. "  },\n" or "",
    launch.where[1] and "  where = { " .. table.concat(launch.where, ",\n            ") .. " },\n" or "",
    launch.params[1] and ("  baseline = {%s}, -- the program's own launch\n"):format(
      table.concat(launch.baseline, ", ")
    ) or "",
    field("block", without_last_ones(launch.block), launch.block_note),
    field("grid", without_last_ones(launch.grid), joined_notes(launch.grid_notes)),
    shared,
    attributes_of(writer.study),
  }
end
