---Learns all that a script needs about one captured kernel.
local arguments = require "gridsmith.arguments"
local buffers = require "gridsmith.capture.buffers"
local check = require "gridsmith.check"
local cuda = require "gridsmith.cuda"
local experiments = require "gridsmith.capture.experiments"
local formulas = require "gridsmith.capture.formulas"
local geometry = require "gridsmith.capture.geometry"
local inspection = require "gridsmith.inspection"
local launches = require "gridsmith.capture.launches"
local native = require "gridsmith.native"
local parameters = require "gridsmith.parameters"
local program = require "gridsmith.program"

local MOST_CASES = 8

---@class Study
---@field source Program
---@field kernel table As generator/capture/capture.h has it.
---@field namesakes integer Other instances of its template that were launched.
---@field reach string[] The declarations that it might use.
---@field parameters Parameter[]
---@field slots Slot[]
---@field buffers Slot[]
---@field variables Variable[]
---@field shapes Shape[]
---@field size_names string[]
---@field axes Axis[]
---@field most_threads integer
---@field cases Case[]
---@field images table<boolean, table> Plain and traced.
---@field refuse fun(holds: any, pattern: string, ...: any) Ends `init` unless the condition holds.

local function is_named(kernel, wanted)
  local plain = kernel.name:gsub("<.*", "")
  local names = { kernel.symbol, kernel.name, plain, cuda.job_name(plain), kernel.name:match "[%w_]*<.*" }
  for _, name in ipairs(names) do
    if name:gsub(" ", "") == wanted:gsub(" ", "") then return true end
  end
  return false
end

local function definition_of(source, kernel)
  local found
  for _, own in ipairs(source.kernels) do
    local is_namesake = cuda.job_name(own.name) == cuda.job_name(kernel.name)
    found = is_namesake and (not found or #own.parameters == #kernel.parameters) and own or found
  end
  return found
end

---The one that took most time, of those that have the name, or else of those that the source defines.
local function choose_kernel(capture, source)
  local request, names, matches = source.request, {}, {}
  for i, kernel in ipairs(capture.kernels) do
    names[i], kernel.position = cuda.job_name(kernel.name), i - 1
    local matching = request.kernel and is_named(kernel, request.kernel)
      or not request.kernel and definition_of(source, kernel)
    matches[#matches + 1] = matching and (not matches[1] or names[i] == cuda.job_name(matches[1].name)) and kernel
      or nil
  end
  check.that(#names > 0, request.capture, "the program launched no kernel")
  check.that(
    matches[1] or request.kernel,
    request.path,
    "it defines none of the captured kernels; give the file that does"
  )
  if not matches[1] then
    check.that(
      false,
      request.capture,
      "no kernel '%s' was launched%s",
      request.kernel,
      native.suggest(request.kernel, names)
    )
  end
  return matches[1], #matches - 1
end

local function require_memory(study)
  local kernel = study.kernel
  for _, shape in ipairs(kernel.shapes) do
    if shape.snapshot then return end
  end
  local cause = kernel.launches == kernel.graph_launches
      and "it ran only inside CUDA graphs; capture a run with them off"
    or kernel.omissions[#kernel.omissions]
    or ("none of its memory was kept; capture again with --kernel %s"):format(cuda.job_name(kernel.name))
  check.that(false, study.source.request.capture, "%s cannot be tuned from this capture: %s", kernel.name, cause)
end

local function read_signature(study)
  local source, name = study.source, study.kernel.name
  local formals, log = program.compile(source, name)
  local definition = definition_of(source, study.kernel)
  check.that(formals or definition, source.request.path, "it does not define %s; give the file that does", name)
  check.that(
    not log,
    source.request.path,
    "it does not compile; pass on the folders and options of the program's build with --include and --flag:\n%s",
    log
  )
  study.parameters = parameters.describe(source, name, definition and definition.parameters or {}, formals)
  study.reach = inspection.reach(name, source.text)
end

---A counter is tried at the ends of the range that it had at every size.
local function find_counter_ranges(study, cases)
  for _, slot in ipairs(study.slots) do
    local least, most = math.mininteger, math.maxinteger
    for _, case in ipairs(slot.role == "counter" and cases or {}) do
      local values = launches.values_of(case.shapes, slot)
      least, most = math.max(least, values[1]), math.min(most, values[#values])
      slot.also = least < most and { least, most } or { least == most and least or nil }
    end
  end
end

local function usable_cases(study)
  local cases = {}
  for _, case in ipairs(launches.cases(study)) do
    cases[#cases + 1] = #cases < MOST_CASES and buffers.are_all_in(study, case.kept) and case or nil
  end
  find_counter_ranges(study, cases)
  return cases
end

---A formula must hold at each captured size, and with each size halved.
local function find_lengths(study, probes)
  for _, slot in ipairs(study.buffers) do
    local element, observations = arguments.TYPES[slot.type].bytes, {}
    local is_shown = study.cases[1].extents[slot].last > 0
    for i, case in ipairs(study.cases) do
      observations[i] = { size = case.size, value = case.bytes[slot] // element }
    end
    for _, name in ipairs(study.size_names) do
      local probe = probes[name]
      is_shown = is_shown and (probe or study.cases[1].size[name] == 1)
      observations[#observations + 1] = probe
        and { size = probe.size, value = -(-probe.extents[slot].last // element) }
    end
    local names = {}
    for _, name in ipairs(study.size_names) do
      names[#names + 1] = probes[name] and name
    end
    slot.length = is_shown and formulas.of_count(names, observations) or nil
  end
end

---@param capture table
---@param request Request
---@return Study
return function(capture, request)
  local study = { source = program.open(request), slots = {}, buffers = {}, variables = {}, shapes = {} }
  study.size_names, study.axes = {}, {}
  study.kernel, study.namesakes = choose_kernel(capture, study.source)
  function study.refuse(holds, pattern, ...)
    local remedy = "%s cannot be tuned from its capture: %s\n`gridsmith init` without --capture starts a script by hand"
    check.that(holds, request.path, remedy, study.kernel.name, not holds and pattern:format(...))
  end
  require_memory(study)
  inspection.choose(study.kernel.position)
  read_signature(study)
  launches.read(study)
  buffers.find(study, launches.cases(study)[1].kept)
  experiments.prepare(study)

  -- The grid may turn out to be a size too, so the launches are grouped again after it has been studied.
  local first = usable_cases(study)[1]
  buffers.measure(study, first)
  buffers.find_outputs(study, first)
  geometry.study(study, first)
  study.cases = usable_cases(study)
  local others = {}
  for _, case in ipairs(study.cases) do
    case.extents, case.bytes = first.extents, first.bytes
    others[#others + 1] = case.kept ~= first.kept and case or nil
  end
  for _, case in ipairs(others) do
    buffers.measure(study, case)
  end
  buffers.confirm_outputs(study, others)
  local probes = geometry.probe(study, study.cases[1])
  geometry.find_formulas(study, study.cases[1], probes)
  find_lengths(study, probes)
  return study
end
