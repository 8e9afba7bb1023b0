---Describes a kernel's parameters. Their names come from its text, and their types from a compiler.
local arguments = require "gridsmith.arguments"
local program = require "gridsmith.program"

local parameters = {}

local MAX_DEPTH, MAX_FIELDS = 3, 64

local TYPES = {
  float = "f32", double = "f64", half = "f16", nv_bfloat16 = "bf16", nv_fp8_e4m3 = "e4m3", nv_fp8_e5m2 = "e5m2",
  gs_fp16 = "f16", gs_bf16 = "bf16", bool = "bool", char = "i8", uchar = "u8", short = "i16", ushort = "u16",
  int = "i32", uint = "u32", long = "i64", ulong = "u64", longlong = "i64", ulonglong = "u64", size_t = "u64",
  ptrdiff_t = "i64", cuComplex = "c64", cuFloatComplex = "c64", cuDoubleComplex = "c128",
}
local QUALIFIERS = " const volatile __restrict__ __restrict restrict signed struct enum class __grid_constant__ "
local NOT_DATA = " static using typedef friend template enum "

---@class Parameter Of a kernel, or a field of a struct.
---@field name string
---@field written string Its type as the source has it, less qualifiers.
---@field spelled string Its type as the compiler has it.
---@field bytes? integer
---@field type? gs.Type Of its elements; nil if it is not a known one.
---@field lanes integer 4 for float4, and for float[4].
---@field is_array boolean
---@field pointer boolean
---@field points_to_pointers boolean
---@field const boolean
---@field fields? Parameter[] Of a struct that the source defines, or that it points to.

local function words_of(text)
  local words = {}
  for word in text:gmatch "[%w_]+" do
    if not QUALIFIERS:find(" " .. word .. " ", 1, true) then words[#words + 1] = word end
  end
  return words
end

---@return gs.Type?
---@return integer lanes
local function element_of(text)
  local complex = text:match "complex%s*<%s*(%l+)"
  if complex then return complex == "float" and "c64" or "c128", 1 end
  local words = table.concat(words_of(text:match "gs_half<(.-)>" or text:gsub("%b<>", ""):gsub("%b[]", "")), " ")
  local plain, unsigned = words:gsub("unsigned", "")
  local name = ("u"):rep(unsigned) .. plain:gsub("std ", ""):gsub(" ", ""):gsub("^__", ""):gsub("(%l%l%l+)int$", "%1")
  local sign, bits = name:match "^(u?)int(%d+)_t$"
  local base, lanes = name:match "^(.-)([234])$"
  if bits then return (sign == "u" and "u" or "i") .. bits, 1 end
  if name == "u" then return "u32", 1 end
  if TYPES[name] or not TYPES[base] then return TYPES[name], 1 end
  return TYPES[base], tonumber(lanes)
end

---Parts a declaration into its name and its type.
local function split(declaration, position)
  local text = declaration
    :gsub("%b()", function(group) return group:find "^%(%s*%*" and group or "" end)
    :gsub("=.*", "")
  local words = words_of(text:gsub("%b<>", ""):gsub("%b[]", ""):gsub("[%w_]+%s*::", ""))
  local name = #words > 1 and not TYPES[words[#words]] and words[#words]
  if not name then return "unnamed" .. position, text end
  return name, (text:gsub("^(.*)%f[%w_]" .. name .. "%f[^%w_]", "%1"))
end

---The declarations of a struct's data members, one for each name.
local function members_of(body)
  local members = {}
  local flat = body:sub(2, -2):gsub("%)[%w%s]*%b{}", ");"):gsub("%b{}", ""):gsub("%f[%w]p[ur]%l+%s*:%f[^:]", "")
  for statement in flat:gmatch "[^;]*[%w_][^;]*" do
    local hidden = statement:gsub("=[^,]*", ""):gsub("%b<>", "")
    local first, others = hidden:match "^([^,]*)(.*)"
    if not (hidden:find "%(" or NOT_DATA:find(" " .. hidden:match "[%w_]+" .. " ", 1, true)) then
      members[#members + 1] = first
      for other in others:gmatch "[^,]+" do
        members[#members + 1] = first:gsub("%b[]", ""):gsub("[%s*]*[%w_]+%s*$", " ") .. other
      end
    end
  end
  return members
end

local describe_all

local function fields_of(source, kernel, own, depth)
  local struct = own.spelled:gsub("%*[^<>]*$", ""):gsub("%b[]%s*$", "")
  local body = source.bodies[table.remove(words_of(struct:gsub("%b<>", ""))) or ""]
  local members, types = body and depth < MAX_DEPTH and members_of(body) or {}, {}
  for i, member in ipairs(members) do
    types[i] = ("decltype(((%s *)0)->%s)"):format(struct, split(member, i))
  end
  if #members == 0 or #members > MAX_FIELDS then return nil end
  local formals = program.spell(source, kernel, types)
  return (formals or not source.compiler) and describe_all(source, kernel, members, formals, depth + 1) or nil
end

---With no compiler's answer, the types are taken as they are written.
function describe_all(source, kernel, declarations, formals, depth)
  local list = {}
  for i = 1, #(formals or declarations) do
    local name, written = split(#declarations == #(formals or declarations) and declarations[i] or "", i)
    local spelled = formals and formals[i].type or depth == 0 and written:gsub("%b[]", "*", 1) or written
    local outside = spelled:gsub("%b<>", "")
    local stars = select(2, outside:gsub("%*", ""))
    local own = { name = name, written = table.concat(words_of(written), " "), spelled = spelled }
    own.type, own.lanes = element_of(arguments.is_complex((element_of(written))) and written or spelled)
    for extent in outside:gmatch "%[%s*(%d+)" do
      own.lanes, own.is_array = own.lanes * tonumber(extent), stars == 0
    end
    own.bytes, own.pointer, own.points_to_pointers = formals and formals[i].bytes, stars > 0, stars > 1
    own.const = outside:match("^[^*]*"):find "%f[%w_]const%f[^%w_]" ~= nil
    own.fields = not own.type and stars < 2 and fields_of(source, kernel, own, depth) or nil
    list[i] = own
  end
  return list
end

---The parts of a value that has several, such as a float3 or an array, as fields.
local function lanes_as_fields(own)
  local fields = {}
  for i = 1, own.lanes do
    local name = own.is_array and own.name .. "_" .. i - 1 or ("xyzw"):sub(i, i)
    fields[i] = { name = name, written = own.written, spelled = own.spelled, type = own.type, lanes = 1 }
    fields[i].bytes = arguments.TYPES[own.type].bytes
  end
  return fields
end

---A pointer to a struct of like fields points to their elements.
local function simplify(own)
  for _, field in ipairs(own.fields or {}) do
    simplify(field)
    own.points_to_pointers = own.points_to_pointers or own.pointer and (field.pointer or field.holds_pointers)
    own.holds_pointers = own.holds_pointers or field.pointer or field.holds_pointers
  end
  if own.pointer and own.fields then
    local lanes = 0
    own.type = own.fields[1].type
    for _, field in ipairs(own.fields) do
      own.type, lanes = field.type == own.type and own.type or nil, lanes + field.lanes
    end
    own.lanes, own.fields = own.type and own.lanes * lanes or 1, nil
  elseif not own.pointer and own.type and own.lanes > 1 and own.lanes <= MAX_FIELDS then
    own.fields = lanes_as_fields(own)
  end
end

---@param source Program
---@param kernel string Its name, with any template's arguments.
---@param declarations string[]
---@param formals? {bytes: integer, type: string}[] From program.compile.
---@return Parameter[]
function parameters.describe(source, kernel, declarations, formals)
  local list = describe_all(source, kernel, declarations, formals, 0)
  for _, own in ipairs(list) do
    simplify(own)
  end
  return list
end

---A variable of the source, as a parameter.
---@param source Program
---@param kernel string
---@param name string
---@return Parameter?
function parameters.of_variable(source, kernel, name)
  local formals = program.spell(source, kernel, { ("decltype(%s)"):format(name) })
  local own = formals and describe_all(source, kernel, { "" }, formals, 1)[1]
  if not own then return nil end
  own.name, own.points_to_pointers, own.pointer = name, own.pointer, true
  simplify(own)
  return own
end

return parameters
