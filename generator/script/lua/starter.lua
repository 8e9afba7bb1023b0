---Writes a first script for a kernel. Whatever it has to guess, it marks CONFIRM.
local check = require "gridsmith.check"
local cuda = require "gridsmith.cuda"
local native = require "gridsmith.native"
local parameters = require "gridsmith.parameters"
local program = require "gridsmith.program"

local starter = {}

local COUNTS = " n len length size count num total elements numelements nelements nelem numel "
local WIDTHS, HEIGHTS = " w width cols columns nx n ", " h height rows ny m "

local SPECIAL = {
  CUtensorMap = 'gs.tensor_map(%s, gs.input(%s, "f32", %s), -- CONFIRM: the type, and whether it is read or written\n'
    .. "      {shape = {1024, 1024}, box = {32, 32}, swizzle = 0}), -- CONFIRM: the contiguous axis comes first",
  cudaTextureObject_t = 'gs.texture(%s, gs.input(%s, "f32", %s)), -- CONFIRM: the type; for tex2D add {shape = {w, h}}',
}

local SCRIPT = [[
-- Tunes the block and the grid of $kernel. Read the lines marked CONFIRM, then run
--   gridsmith build $script
local gs = require "gridsmith"

return gs.job {
  name   = $name,
  source = $source,
  kernel = $instance
$compiling  sizes  = { $size }, -- CONFIRM: the sizes that you run; each is tuned

  -- A parameter reaches the source as a macro, unless it has `macro = false`.
  params = {
$params  },
$where  baseline = { $baseline }, -- speed-ups are against this

  block = function(c) return $block end,
  -- CONFIRM: $coverage
  grid  = $grid
$dependent
  -- CONFIRM: the count of each buffer, whether it is read or written, and the value of each scalar.
  args = function(s) return {
$args  } end,

  -- With no reference, every variant is compared with the baseline's output. A C function with the
  -- kernel's parameters is a stronger check:
  --   reference = gs.c_reference("$job_ref.c", "$job_ref"),

  -- The artefact runs the tuned sizes only. If the kernel is right for any size, add:
  --   accepts = true,
}
]]

local function choose_kernel(kernels, request)
  local names = {}
  check.that(
    #kernels > 0,
    request.path,
    "there is no __global__ function with a body here; give the file that defines the kernel"
  )
  for i, kernel in ipairs(kernels) do
    names[i] = kernel.name
    if request.kernel == kernel.name or request.kernel == cuda.job_name(kernel.name) then return kernel end
  end
  check.that(
    not request.kernel,
    request.path,
    "there is no kernel '%s'%s",
    request.kernel,
    native.suggest(request.kernel or "", names)
  )
  check.that(
    #kernels == 1,
    request.path,
    "there are several kernels; choose with --kernel: %s",
    table.concat(names, ", ")
  )
  return kernels[1]
end

local mentions = cuda.mentions

local function is_integer(parameter) return not parameter.pointer and parameter.type and parameter.type:find "^[iu]" end

local function flattened(list, all)
  for _, parameter in ipairs(list) do
    all[#all + 1] = parameter
    flattened(parameter.fields or {}, all)
  end
  return all
end

---The integer parameter that most looks like one of these extents.
local function find_extent(kernel, names, taken)
  local compared, first
  for _, parameter in ipairs(flattened(kernel.parameters, {})) do
    if is_integer(parameter) and parameter ~= taken then
      if names:find(" " .. parameter.name:lower():gsub("_", "") .. " ", 1, true) then return parameter end
      compared = compared or kernel.body:find("[<>]=?%s*" .. parameter.name .. "%f[^%w_]") and parameter
      first = first or not taken and parameter
    end
  end
  return compared or first
end

local function role_of(kernel, parameter)
  local uses, stores = 0, 0
  for after in kernel.body:gmatch("%f[%w_]" .. parameter.name .. "%f[^%w_]()") do
    uses = uses + 1
    if kernel.body:find("^%s*%b[]%s*=[^=]", after) then stores = stores + 1 end
  end
  local changed = kernel.body:find("%f[%w_]" .. parameter.name .. "%s*%b[][%w_.%s]*[-+*/|&^]?=[^=]")
  local only_indexed = select(2, kernel.body:gsub("[^&%w_]" .. parameter.name .. "%s*%[", "")) == uses
  if parameter.const or only_indexed and not changed then return "input" end
  return stores == uses and "output" or "inout"
end

local function argument_line(kernel, parameter, extents, count)
  local name, element = cuda.quoted(parameter.name), parameter.type or "f32"
  local doubt = not parameter.type
      and (" -- CONFIRM: the source has '%s'; gs.struct describes a struct"):format(parameter.written)
    or ""
  local special = SPECIAL[parameter.written]
  if special and not parameter.pointer then
    return special:format(name, cuda.quoted(parameter.name .. "_data"), count)
  end
  if parameter.fields then
    local lines = {}
    for i, field in ipairs(parameter.fields) do
      lines[i] = argument_line(kernel, field, extents, count):gsub("^", "\n  "):gsub("\n", "\n    ")
    end
    return ("gs.struct(%s, {%s\n    }),"):format(name, table.concat(lines))
  end
  if extents[parameter] then return ('gs.derived(%s, "%s", s.%s),'):format(name, element, extents[parameter]) end
  local is_bool = element == "bool"
  if not parameter.pointer then return ('gs.scalar(%s, "%s", %s),%s'):format(name, element, is_bool or 2, doubt) end
  local role = role_of(kernel, parameter)
  local random = element:find "^[iu]" and ", gs.random(1, 100)" or ", gs.random(1, 2)"
  local fill = (role == "output" or is_bool) and "" or random
  return ('gs.%s(%s, "%s", %s%s%s),%s'):format(
    role,
    name,
    element,
    parameter.lanes > 1 and parameter.lanes .. " * " or "",
    count,
    fill,
    doubt
  )
end

local function instance_of(kernel, x)
  if not kernel.template then return kernel.name end
  local values = {}
  for part in kernel.template:gmatch "[^,]+" do
    local is_type = mentions(part, "typename") or mentions(part, "class")
    values[#values + 1] = is_type and "float"
      or mentions(part, "bool") and "false"
      or part:lower():find "block" and x
      or "1"
  end
  return ("%s<%s>"):format(kernel.name, table.concat(values, ", "))
end

local function declares(text, name)
  for word in text:gmatch("([%w_]+)[ \t]+" .. name .. "%s*[=;,>{]") do
    if word ~= "return" then return true end
  end
  return false
end

---The macro by which the source knows a block's extent, or else a name that the source does not use.
local function block_name(text, axis)
  for _, name in ipairs { "block_size_" .. axis, "BLOCK_SIZE_" .. axis:upper(), axis == "x" and "BLOCK_SIZE" or nil } do
    if mentions(text, name) and not declares(text, name) then return name end
  end
  local name = "BLOCK_" .. axis:upper()
  return declares(text, name) and "TUNED_" .. name or name
end

local function launch_fields(kernel, x, y, extents)
  local fields = { where = "", coverage = "one thread for each element" }
  local width = find_extent(kernel, kernel.body:find "Idx%.y" and WIDTHS or COUNTS)
  if kernel.body:find "Idx%.y" then
    local height = find_extent(kernel, HEIGHTS, width)
    local across, down = width and width.name or "n", height and height.name or width and width.name or "n"
    extents[width or false], extents[height or false] = across, down
    fields.size = across == down and ("{%s = 1024}"):format(across) or ("{%s = 1024, %s = 1024}"):format(across, down)
    fields.params = ('    gs.param("%s", gs.pow2(8, 256)),\n    gs.param("%s", gs.pow2(1, 32)),\n'):format(x, y)
    fields.where = ("  where = { function(c) return c.%s * c.%s <= 1024 end },\n"):format(x, y)
    fields.baseline, fields.block = ("%s = 16, %s = 16"):format(x, y), ("c.%s, c.%s"):format(x, y)
    fields.grid = ("function(c, s) return gs.ceil_div(s.%s, c.%s), gs.ceil_div(s.%s, c.%s) end,"):format(
      across,
      x,
      down,
      y
    )
    return fields, ("s.%s * s.%s"):format(across, down)
  end
  local n = width and width.name or "n"
  extents[width or false] = n
  fields.size = ("{%s = 1 << 20}"):format(n)
  fields.params = ('    gs.param("%s", %s),\n'):format(x, width and "gs.range(32, 1024, 32)" or "gs.pow2(32, 1024)")
  fields.baseline, fields.block = x .. " = 256", "c." .. x
  fields.grid = ("function(c, s) return gs.ceil_div(s.%s, c.%s) end,"):format(n, x)
  if kernel.body:find "gridDim" then
    fields.coverage = "the kernel strides over the grid, so WAVES, the most blocks for each SM, is tuned too"
    fields.params = fields.params .. '    gs.param("WAVES", {1, 4, 16, 4096}, {macro = false}),\n'
    fields.baseline = fields.baseline .. ", WAVES = 4096"
    fields.grid = ("function(c, s, gpu) return gs.min(gs.ceil_div(s.%s, c.%s), gpu.sm_count * c.WAVES) end,"):format(
      n,
      x
    )
  end
  return fields, "s." .. n
end

---A source may need macros that only its user knows. Its types are then taken as they are written.
local function read_parameters(source, kernel, instance, defines)
  source.defines = defines
  local formals, log = program.compile(source, instance)
  kernel.parameters = parameters.describe(source, instance, kernel.parameters, formals)
  if not log then return "" end
  local complaint = (log:match "[^\n]*error[^\n]*" or log):gsub("%c", " ")
  return ("  -- CONFIRM: it did not compile, and may need `params`, `defines` or `include`:\n  --   %s\n"):format(
    complaint
  )
end

---@param request Request
---@return string script
function starter.write(request)
  local source = program.open(request)
  local kernel, extents, lines = choose_kernel(source.kernels, request), {}, {}
  local x, y = block_name(source.text, "x"), block_name(source.text, "y")
  local instance = instance_of(kernel, x)
  local warning = read_parameters(source, kernel, instance, { [x] = "16", [y] = "16" })
  local fields, count = launch_fields(kernel, x, y, extents)
  for i, parameter in ipairs(kernel.parameters) do
    lines[i] = "    " .. argument_line(kernel, parameter, extents, count) .. "\n"
  end
  fields.instance = cuda.quoted(instance) .. (kernel.template and ", -- CONFIRM: the template's arguments" or ",")
  fields.compiling = warning .. program.fields(source)
  fields.args, fields.kernel, fields.script = table.concat(lines), kernel.name, request.script:gsub("%c", "?")
  local waits = kernel.body:find "cudaGridDependencySynchronize" or kernel.body:find "griddepcontrol%.wait"
  fields.dependent = waits and "  dependent = true, -- it may start before the kernel before it has ended\n" or ""
  fields.job = cuda.job_name(kernel.name)
  fields.name, fields.source = cuda.quoted(fields.job), cuda.quoted(request.source)
  return (SCRIPT:gsub("%$(%l+)", fields))
end

return starter
