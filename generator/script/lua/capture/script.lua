---Writes the script for a captured kernel, and the data that it reads.
local arguments = require "gridsmith.arguments"
local buffers = require "gridsmith.capture.buffers"
local check = require "gridsmith.check"
local cuda = require "gridsmith.cuda"
local experiments = require "gridsmith.capture.experiments"
local inspection = require "gridsmith.inspection"
local launch_text = require "gridsmith.capture.launch_text"
local native = require "gridsmith.native"
local program = require "gridsmith.program"
local reference = require "gridsmith.reference"
local study_kernel = require "gridsmith.capture.study"

local script = {}

local ERROR_MARGIN = 8 -- times the worst rounding error that was seen

local SCRIPT = [[
-- $about
local gs = require "gridsmith"

${preamble}return gs.job {
  name = $name, source = $source, kernel = $kernel,
$compiling  captured = $captured, -- the program's data, none of which is shipped
$sizes
$launch
  args = function($s) return {
$args  } end,
}
]]

local SEEN = [[
local sizes = $sizes

-- Of numbers that were seen at each of those sizes, the one for this size.
local function seen(s, numbers)
  for i, size in ipairs(sizes) do
    if $same then return numbers[i] end
  end
end

]]

---@class Writer
---@field study Study
---@field folder string Of the data.
---@field has_fixed? boolean Some number is as it was seen, and has no formula.
---@field block_width? string Lua for it.
---@field uses_seen? boolean
---@field seen fun(of: fun(case: Case): any): string Lua for a value that each size has for itself.

---The shortest text that gives the same element.
local function literal(value, element)
  if math.type(value) ~= "float" then return value == math.mininteger and "math.mininteger" or tostring(value) end
  if value * 0 ~= 0 then return value ~= value and "0 / 0" or value > 0 and "math.huge" or "-math.huge" end
  for digits = 1, 17 do
    local rounded = tonumber(("%." .. digits .. "g"):format(value))
    if native.bits(element, rounded) == native.bits(element, value) then
      return ("%." .. math.max(digits, math.abs(value) < 1e9 and 9 or 1) .. "g"):format(rounded)
    end
  end
end

---To two digits, away from 0 or toward it.
local function rounded(value, round)
  local unit = value == 0 and 1 or 10 ^ (math.floor(math.log(math.abs(value), 10)) - 1)
  return ("%.6g"):format(round(value / unit) * unit)
end

local function extract(self, case, owner, name, bytes, is_after)
  return inspection.extract {
    shape = case.kept.position,
    region = select(2, experiments.region_of(case.kept, owner)),
    is_after = is_after,
    type = owner.type,
    bytes = bytes,
    path = reference.captured_path(self.folder, case.size, check.c_name(name), is_after),
  }
end

---Integers may be indices, so only reals are ever replaced by others of their range.
local function captured_fill(self, owner, name)
  local low, high = math.huge, -math.huge
  for _, case in ipairs(self.study.cases) do
    local range = extract(self, case, owner, name, case.bytes[owner] or owner.bytes)
    low, high = math.min(low, range.low), math.max(high, range.high)
  end
  if not arguments.TYPES[owner.type].is_real then return "gs.captured()" end
  if low == high then
    low, high = math.min(low, low / 2), high == 0 and 1 or math.max(high, high / 2)
  end
  return ("gs.captured(%s, %s)"):format(rounded(low, math.floor), rounded(high, math.ceil))
end

local function buffer_options(self, slot)
  local options, align = {}, buffers.alignment(self.study, slot)
  options[#options + 1] = align < 16 and "align = " .. align or nil
  options[#options + 1] = slot.in_place
    and ('in_place = {"%s"}'):format(table.concat(check.sorted_keys(slot.in_place), '", "'))
  options[#options + 1] = slot.error
    and ("tolerance = {abs = %s}"):format(rounded(ERROR_MARGIN * slot.error, math.ceil))
  return options[1] and ", {" .. table.concat(options, ", ") .. "}" or ""
end

---A wheel allocates an output, so a buffer that other data might reach further into is left to the caller.
local function buffer_line(self, slot, name)
  local is_output = slot.is_replaced and (slot.length or slot.in_place or not slot.has_room)
  local role, notes = is_output and "output" or slot.is_written and "inout" or "input", {}
  local element = arguments.TYPES[slot.type].bytes
  local length = slot.length or self.seen(function(case) return case.bytes[slot] // element end)
  local fill = is_output and "" or ", " .. captured_fill(self, slot, name)
  for _, case in ipairs(slot.is_written and self.study.cases or {}) do
    extract(self, case, slot, name, case.bytes[slot], true)
  end
  if not slot.length then
    self.has_fixed = true
    notes[1] = self.study.cases[1].extents[slot].last > 0 and "FIXED: as far as the kernel reached"
      or "FIXED: no access was seen, so this is all the room that it had"
  end
  notes[#notes + 1] = slot.error and ("rounding moved it by %.2g"):format(slot.error)
  local line = ('gs.%s("%s", "%s", %s%s%s),'):format(
    role,
    slot.name,
    slot.type,
    length,
    fill,
    buffer_options(self, slot)
  )
  return line .. (notes[1] and " -- " .. table.concat(notes, "; ") or "")
end

local function value_line(self, slot)
  local element = slot.type
  local value = slot.role ~= "size"
    and slot.role ~= "block"
    and self.seen(function(case) return case.kept.value[slot] end, element)
  local is_negative = value and value:find "%-" and element == "u64"
  local head = ('("%s", "%s", '):format(slot.name, is_negative and "i64" or element)
  if slot.role == "size" then return ("gs.derived%ss.%s),"):format(head, slot.size_name) end
  if slot.role == "block" then return ("gs.derived%s%s),"):format(head, self.block_width) end
  if slot.role == "null" then
    return ('gs.scalar("%s", "u64", 0, {also = {}, reinterpret = true}), -- a pointer that must stay null'):format(
      slot.name
    )
  end
  if slot.role == "fixed" then
    return ("gs.scalar%s%s, {also = {}}), -- the one value seen, and served"):format(head, value)
  end
  if slot.role == "counter" and slot.also[1] then
    return ("gs.scalar%s%s, {also = {%s}}), -- the lengths hold over this range"):format(
      head,
      value,
      table.concat(slot.also, ", ")
    )
  end
  return ("gs.scalar%s%s),"):format(head, value)
end

---A field is named after its struct too if another argument has its name.
local function full_name(study, slot, owner)
  for _, other in ipairs(owner and study.slots or {}) do
    if other ~= slot and other.name == slot.name then return owner .. "_" .. slot.name end
  end
  return slot.name
end

local function add_lines(self, lines, own, indent, owner)
  if not own.fields then
    local line = own.role == "buffer" and buffer_line(self, own, full_name(self.study, own, owner))
      or value_line(self, own)
    lines[#lines + 1] = indent .. line .. "\n"
    return
  end
  lines[#lines + 1] = ('%sgs.struct("%s", {\n'):format(indent, own.name)
  for _, field in ipairs(own.fields) do
    add_lines(self, lines, field, indent .. "  ", own.name)
  end
  lines[#lines + 1] = indent .. "}),\n"
end

local function args_text(self)
  local lines = {}
  for _, own in ipairs(self.study.parameters) do
    add_lines(self, lines, own, "    ")
  end
  for _, own in ipairs(self.study.variables) do
    local fill = captured_fill(self, own, (own.name:gsub("::", "_")))
    local count = own.bytes // arguments.TYPES[own.type].bytes
    lines[#lines + 1] = ('    gs.constant(%s, "%s", %d, %s),\n'):format(cuda.quoted(own.name), own.type, count, fill)
  end
  return table.concat(lines)
end

local function sizes_list(study, indent)
  local rows = {}
  for i, case in ipairs(study.cases) do
    local cells = {}
    for k, name in ipairs(study.size_names) do
      cells[k] = ("%s = %d, "):format(name, case.size[name])
    end
    rows[i] = ("{%sweight = %d}"):format(table.concat(cells), case.launches)
  end
  if #rows == 1 then return "{ " .. rows[1] .. " }" end
  return ("{\n%s  %s,\n%s}"):format(indent, table.concat(rows, ",\n  " .. indent), indent)
end

local function sizes_text(self)
  local study = self.study
  if not study.size_names[1] then return "" end
  local way = self.has_fixed
      and "capture a run that has them, or put formulas for the numbers marked FIXED and list them"
    or "list them, or set `accepts = true`. Each formula held with each size halved"
  return ("\n  -- Only these sizes are served, and a weight counts launches. To serve others,\n  -- %s.\n"):format(way)
    .. ("  sizes = %s,\n"):format(self.uses_seen and "sizes" or sizes_list(study, "  "))
    .. ('  size_names = {"%s"},\n'):format(table.concat(study.size_names, '", "'))
end

local function preamble_text(self)
  local same = {}
  for i, name in ipairs(self.study.size_names) do
    same[i] = ("s.%s == size.%s"):format(name, name)
  end
  local fields = { sizes = sizes_list(self.study, ""), same = table.concat(same, " and ") }
  return self.uses_seen and SEEN:gsub("%$(%l+)", fields) or ""
end

local function about_text(study)
  local kernel, launches = study.kernel, 0
  for _, case in ipairs(study.cases) do
    launches = launches + case.launches
  end
  local text = ("%s, as a program launched it. This covers %d of its %d launches."):format(
    cuda.job_name(kernel.name),
    launches,
    kernel.launches
  )
  local others = "\n-- Other instances of it were launched too, for less time; `init --kernel` takes a full name."
  local more = "\n-- `gridsmith capture --kernel` keeps the data of more sizes."
  return text .. (launches < kernel.launches and more or "") .. (study.namesakes > 0 and others or "")
end

---@param request Request
---@param capture table As generator/capture/capture.h has it.
---@return string script
function script.write(request, capture)
  local study = study_kernel(capture, request)
  local stem = request.script:match("[^/]*$"):gsub("%.lua$", "")
  local self = { study = study, folder = ("%s/%s"):format(request.capture, stem) }
  function self.seen(of, element)
    local texts, varies = {}, false
    for i, case in ipairs(study.cases) do
      texts[i] = literal(of(case), element)
      varies = varies or texts[i] ~= texts[1]
    end
    self.uses_seen = self.uses_seen or varies
    return varies and ("seen(s, {%s})"):format(table.concat(texts, ", ")) or texts[1]
  end
  local job = cuda.job_name(study.kernel.name)
  local fields = {
    about = about_text(study),
    name = cuda.quoted((job == "cache" or job == "runtime" or (job .. "_"):find "^gs_") and "tuned_" .. job or job),
    source = cuda.quoted(request.source),
    kernel = cuda.quoted(study.kernel.name),
    compiling = program.fields(study.source),
    captured = cuda.quoted(self.folder),
    launch = launch_text(self),
  }
  fields.args = args_text(self)
  fields.s = (fields.args:find "%f[%w]s%." or fields.args:find "seen%(s") and "s" or ""
  fields.s = fields.args:find ", c%.BLOCK" and (fields.s == "" and "_" or "s") .. ", c" or fields.s
  fields.sizes, fields.preamble = sizes_text(self), preamble_text(self)
  return (SCRIPT:gsub("%${?(%l+)}?", fields))
end

return script
