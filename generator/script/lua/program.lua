---A user's source file as `init` sees it: its text, and the compiler and the options that it needs.
local cuda = require "gridsmith.cuda"
local inspection = require "gridsmith.inspection"

local program = {}

local ANY_ARCH = "sm_90"

---@class Request What `init` was asked for. The last four are paths from the new script's folder.
---@field path string Of the source, as the user gave it.
---@field script string
---@field kernel? string
---@field flags string[]
---@field arch? string Of the device that can relaunch a captured kernel.
---@field folder string That the source is in.
---@field source string
---@field capture? string
---@field include string[]

---@class Program
---@field request Request
---@field text string Of the source and its own headers.
---@field kernels Kernel[]
---@field bodies table<string, string>
---@field include string[]
---@field found table<string, string> For each of those that `init` added, the header that led there.
---@field defines table<string, string>
---@field compiler? "nvrtc"|"nvcc"|"host" Nil until one has compiled it.
---@field target? string
---@field needs_nvcc? boolean

---@param self Program
---@param fields table
---@return table unit As generator/model/unit.h has it.
function program.unit(self, fields)
  local unit = { source = self.request.source, flags = self.request.flags, include = self.include }
  unit.parameters, unit.defines, unit.kernels, unit.variables = {}, self.defines, {}, {}
  unit.compiler, unit.target = self.compiler, self.target
  for name, value in pairs(fields) do
    unit[name] = value
  end
  return unit
end

local function read(self)
  self.text = table.concat(inspection.sources(program.unit(self, {})), "\n")
  self.kernels, self.bodies = cuda.kernels(self.text)
end

---@param request Request
---@return Program
function program.open(request)
  local self = { request = request, include = { table.unpack(request.include) }, found = {}, defines = {} }
  read(self)
  return self
end

---A header that the compiler lacks is taken from a folder nearby, if exactly one has it.
local function add_missing_folder(self, log)
  local header = log:match "fatal error: ([^:\n]+): No such file" or log:match 'open source file "([^"\n]+)"'
  local folders = header and inspection.find_header(self.request.source, header) or {}
  if #folders ~= 1 or self.found[folders[1]] then return false end
  self.found[folders[1]] = header
  table.insert(self.include, folders[1])
  read(self)
  return true
end

local function try(self, kernel, compiler, target)
  local probe = { kernels = { kernel }, probe = true, compiler = compiler, target = target }
  local compiled = inspection.compile({ program.unit(self, probe) })[1]
  if not compiled.log then
    self.compiler, self.target = compiler, target
  elseif add_missing_folder(self, compiled.log) then
    return try(self, kernel, compiler, target)
  end
  return compiled
end

---Finds a compiler for the source. NVRTC is the quickest, and only nvcc takes host code.
---@param self Program
---@param kernel string
---@return {bytes: integer, type: string}[]? parameters
---@return string? log If it does not compile for a GPU: that of nvcc, or else of NVRTC.
function program.compile(self, kernel)
  local on_gpu = self.request.arch and self.request.arch ~= "host"
  local arch, log, nvcc_failed = on_gpu and self.request.arch or ANY_ARCH, nil, false
  for _, compiler in ipairs { "nvrtc", "nvcc", not on_gpu and "host" or nil } do
    local compiled = try(self, kernel, compiler, compiler == "host" and "host" or arch)
    if compiled.log and compiled.log:find "not supported on .target" then
      compiled = try(self, kernel, compiler, arch .. "a")
    end
    if not compiled.log then return compiled.parameters, nvcc_failed and log or nil end
    nvcc_failed = compiler == "nvcc" and not compiled.lacks_compiler
    self.needs_nvcc = self.needs_nvcc or not compiled.lacks_compiler
    log = (not log or nvcc_failed) and compiled.log or log
  end
  return nil, log
end

---The compiler's spelling and size of each of some types, or nil.
---@param self Program
---@param kernel string
---@param types string[]
---@return {bytes: integer, type: string}[]?
function program.spell(self, kernel, types)
  local unit = program.unit(self, { kernels = { kernel }, probe = true, types = types })
  local compiled = self.compiler and inspection.compile({ unit })[1]
  return compiled and #compiled.types == #types and compiled.types or nil
end

local function list_text(items)
  local quoted = {}
  for i, item in ipairs(items) do
    quoted[i] = cuda.quoted(item)
  end
  return "{" .. table.concat(quoted, ", ") .. "}"
end

---The lines of a job that say how the source is compiled.
---@param self Program
---@return string
function program.fields(self)
  local lines, headers = {}, {}
  for _, folder in ipairs(self.include) do
    headers[#headers + 1] = self.found[folder]
  end
  if self.needs_nvcc and self.compiler and self.compiler ~= "nvrtc" then
    lines[#lines + 1] = '  compiler = "nvcc",\n'
  end
  if self.target and self.target:find "a$" then lines[#lines + 1] = ('  arch = "%s",\n'):format(self.target) end
  if self.request.flags[1] then lines[#lines + 1] = ("  flags = %s,\n"):format(list_text(self.request.flags)) end
  if self.include[1] then
    local note = headers[1] and " -- found by looking for " .. table.concat(headers, " and "):gsub("%c", "?") or ""
    lines[#lines + 1] = ("  include = %s,%s\n"):format(list_text(self.include), note)
  end
  return table.concat(lines)
end

return program
