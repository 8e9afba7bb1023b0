---Reads the signatures of kernels from CUDA source, well enough to start a script from.
local native = require "gridsmith.native"

local cuda = {}

local TYPES = {
  float = "f32",
  double = "f64",
  half = "f16",
  __half = "f16",
  __nv_bfloat16 = "bf16",
  nv_bfloat16 = "bf16",
  __nv_fp8_e4m3 = "e4m3",
  __nv_fp8_e5m2 = "e5m2",
  cuComplex = "c64",
  cuFloatComplex = "c64",
  cuDoubleComplex = "c128",
  complexfloat = "c64",
  complexdouble = "c128",
  bool = "bool",
  char = "i8",
  uchar = "u8",
  short = "i16",
  ushort = "u16",
  int = "i32",
  uint = "u32",
  long = "i64",
  ulong = "u64",
  longlong = "i64",
  ulonglong = "u64",
  size_t = "u64",
  ptrdiff_t = "i64",
  [""] = "i32",
  u = "u32",
}
local NOISE = {
  const = true,
  volatile = true,
  __restrict__ = true,
  __restrict = true,
  signed = true,
  struct = true,
  __grid_constant__ = true,
  std = true,
  cuda = true,
  thrust = true,
}

---@class KernelParameter
---@field name string
---@field written string The type, as the source has it.
---@field type? gs.Type Nil if it is not a known one.
---@field lanes integer 4 for float4.
---@field pointer boolean
---@field const boolean
---@field fields? KernelParameter[] Of a struct that the source defines.

---@class Kernel
---@field name string With its namespaces.
---@field template? string Its template parameters.
---@field parameters KernelParameter[]
---@field body string

local function element_of(words, generic)
  local joined = table.concat(words):gsub("^unsigned", "u"):gsub("(%l%l%l+)int$", "%1")
  local sign, bits = joined:match "^(u?)int(%d+)_t$"
  if bits then return (sign == "u" and "u" or "i") .. bits, 1 end
  if generic[joined] then return "f32", 1 end
  local base, lanes = joined:match "^(.-)([234])$"
  if TYPES[joined] or not base then return TYPES[joined], 1 end
  return TYPES[base], tonumber(lanes)
end

local read_fields

local function read_parameter(text, position, generic, bodies)
  text = text:gsub("=.*", ""):gsub("([%w_]+)%s*%b[]", "*%1")
  local words = {}
  for word in text:gmatch "[%w_]+" do
    if not NOISE[word] then words[#words + 1] = word end
  end
  local name = #words > 1 and not TYPES[words[#words]] and table.remove(words) or "unnamed" .. position
  local element, lanes = element_of(words, generic)
  return {
    name = name,
    written = table.concat(words, " "),
    type = element,
    lanes = lanes,
    pointer = text:find "%*" ~= nil,
    fields = not element and #words == 1 and not text:find "%*" and read_fields(words[1], bodies, generic) or nil,
    const = (text:match "^[^*]*"):find "%f[%w_]const%f[^%w_]" ~= nil,
  }
end

---Nil unless the source defines a struct of that name, with only plain members.
function read_fields(name, bodies, generic)
  local body = bodies[name]
  if not body or body:find "[(%[]" then return nil end
  local fields = {}
  for declaration in body:sub(2, -2):gmatch "[^;]*[%w_][^;]*" do
    local first, others = declaration:match "^([^,]*)(.*)"
    fields[#fields + 1] = read_parameter(first, #fields + 1, generic, bodies)
    for other in others:gmatch "[^,]+" do
      fields[#fields + 1] = read_parameter(first:gsub("[%s*]*[%w_]+%s*$", " ") .. other, #fields + 1, generic, bodies)
    end
  end
  return fields
end

local function read_kernel(declaration, bodies)
  local template, generic, parameters = declaration.template_header:match "<(.+)>$", {}, {}
  for word, parameter in (template or ""):gmatch "(%a+)%s+([%w_]+)" do
    generic[parameter] = word == "typename" or word == "class"
  end
  for i, text in ipairs(declaration.parameters) do
    local plain = text:gsub("complex%s*<%s*(%l+)%s*>", "complex%1 "):gsub("%b<>", "")
    parameters[i] = read_parameter(plain, i, generic, bodies)
  end
  return { name = declaration.kernel, template = template, parameters = parameters, body = declaration.body }
end

---@param source string
---@return Kernel[]
function cuda.kernels(source)
  local kernels, bodies = {}, {}
  for _, declaration in ipairs(native.declarations(source)) do
    kernels[#kernels + 1] = declaration.kernel and read_kernel(declaration, bodies)
    for _, name in ipairs(declaration.names) do
      bodies[name] = declaration.body
    end
  end
  return kernels
end

---A string as Lua source.
---@param text string
---@return string
function cuda.quoted(text) return (("%q"):format(text):gsub("\n", "n")) end

---A job's name, from a kernel's.
---@param kernel string
---@return string
function cuda.job_name(kernel) return (kernel:gsub("<.*", ""):match "([%a_][%w_]*)%s*$" or "kernel") end

return cuda
