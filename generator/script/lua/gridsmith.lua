---The script API. This file is also the definitions that the Lua language server reads.
---Constructors only note what was asked for and where; the job checks it as a whole.
local check = require "gridsmith.check"
local layout = require "gridsmith.layout"
local native = require "gridsmith.native"
local sizes = require "gridsmith.sizes"
local symbolic = require "gridsmith.symbolic"

---@alias gs.Type "i8"|"u8"|"i16"|"u16"|"i32"|"u32"|"i64"|"u64"|"f16"|"bf16"|"f32"|"f64"|"e4m3"|"e5m2"|"c64"|"c128"|"bool"
---@alias gs.Value integer|number|boolean|string
---@alias gs.Config table<string, any> One value for each parameter.
---@alias gs.Size table<string, any> Whole numbers, and the value of each gs.one_of.
---@alias gs.Extents integer|integer[]|(fun(c: gs.Config, s: gs.Size, gpu: gs.Gpu): integer, integer?, integer?)
---@alias gs.Defines table<string, gs.Value>|(fun(c: gs.Config, s: gs.Size): table<string, gs.Value>)
---@alias gs.Fill number|number[]|gs.Tagged

---@class gs.Tagged What a constructor returns. Its fields are private.

---@class gs.Gpu
---@field name string
---@field arch string Such as "sm_90"; "host" on the host device.
---@field sm_count integer
---@field max_threads_per_block integer
---@field max_shared_per_block integer
---@field l2_bytes integer

---@class gs.Tolerance An element passes if abs(got - want) <= abs + rel * abs(want).
---@field rel? number
---@field abs? number The default follows the size of the right output.
---@field outliers? number The share of the elements that may miss. None may be unwritten or NaN.

---@class gs.BufferOptions
---@field align? integer Bytes that the caller's pointer must be aligned to. The default is 16.
---@field tolerance? gs.Tolerance
---@field compare? gs.Tagged From gs.norm, gs.unordered, gs.total or gs.c_compare.
---@field reinterpret? boolean The kernel takes it as another type, and that is meant.
---@field uniform? boolean An output whose right values may all be the same.
---@field in_place? string|string[] The inputs whose very memory a caller may pass for this output.
---@field optional? boolean The caller may pass a null pointer, or None.
---@field zeroed? boolean An output that is cleared inside the launch.

---@class gs.ScalarOptions
---@field also? (number|boolean|number[])[] Other values to check. An empty list fixes the scalar at its one value.
---@field reinterpret? boolean

---@class gs.Checks Each is on unless it is false.
---@field data? boolean
---@field streams? boolean
---@field scalars? boolean
---@field reads? boolean
---@field layouts? boolean
---@field sizes? boolean
---@field races? boolean

---@class gs.COptions
---@field libs? string[] Such as "cublas", or a path.
---@field include? string[]
---@field flags? string[]

---@class gs.ReferenceOptions: gs.COptions
---@field device? boolean It takes device pointers, and a stream after its other parameters.
---@field params? string[] The parameters that change what is computed. It gets them as macros.

---@class gs.TensorOptions Each may also be a function(c, s, gpu). The contiguous axis comes first.
---@field shape integer[]
---@field box integer[]
---@field strides? integer[] In bytes, for each axis after the first. The default is packed.
---@field swizzle? 0|32|64|128
---@field steps? integer[] Between the elements that are read.
---@field interleave? 0|16|32
---@field promotion? 0|64|128|256 The bytes that L2 fetches at once.
---@field fill? "zero"|"nan" What lies outside the tensor.

---@class gs.TextureOptions
---@field shape? integer[] The width and the height. Without it, the texture is for tex1Dfetch.
---@field pitch? integer In bytes.
---@field channels? 1|2|4
---@field address? "clamp"|"wrap"|"mirror"|"border"
---@field filter? "point"|"linear"
---@field normalized? boolean Coordinates run from 0 to 1.
---@field as_float? boolean Integers are read as fractions of their range.

---@class gs.Budget
---@field evals? integer Distinct configurations for each size.
---@field seconds? number For the searches of all sizes together.

---@class gs.Step
---@field source? string|(fun(c: gs.Config): string) The default is the job's.
---@field launcher? string|(fun(c: gs.Config, s: gs.Size): string) In place of the kernel and its launch.
---@field kernel? string|(fun(c: gs.Config, s: gs.Size): string)
---@field block? gs.Extents
---@field grid? gs.Extents
---@field shared? integer|(fun(c: gs.Config, s: gs.Size, gpu: gs.Gpu): integer) Dynamic shared bytes.
---@field cluster? gs.Extents
---@field cooperative? boolean|(fun(c: gs.Config): boolean)
---@field dependent? boolean|(fun(c: gs.Config): boolean) Programmatic dependent launch.
---@field prepare? boolean It lays out inputs in scratch for many launches, and is not timed.
---@field defines? gs.Defines They override a parameter of the same name.
---@field args? (string|gs.Tagged)[]|(fun(s: gs.Size, c: gs.Config, gpu: gs.Gpu): (string|gs.Tagged)[])

---@class gs.KernelReference: gs.Step
---@field params? string[] The parameters that change what is computed.

---@class gs.Result
---@field config gs.Config
---@field size? gs.Size Given to an objective.
---@field status "ok"|"compile_error"|"launch_error"|"crash"|"timeout"|"wrong"|"overrun"
---@field time_ms number Infinite unless the status is "ok".
---@field score number The objective; lower is better.
---@field energy_mj? number
---@field registers? integer

---@class gs.Prediction In standard deviations of the results so far; lower is better.
---@field config gs.Config
---@field mean number
---@field deviation number
---@field gain number By how much it is expected to beat the best.

---@class gs.Prior
---@field name string
---@field trust number Its weight in the model: 0 if it says nothing here, and less if it is backward.
---@field favourites gs.Config[] Its best, as near as this space has them.
---@field score fun(c: gs.Config): number Below 0 is better than most.

---@class gs.Search
---@field size gs.Size Empty under `replay`.
---@field params {name: string, values: gs.Value[]}[]
---@field count fun(t: gs.Search): integer
---@field configs fun(t: gs.Search): gs.Config[]
---@field sample fun(t: gs.Search, n: integer): gs.Config[]
---@field valid fun(t: gs.Search, c: gs.Config): boolean
---@field neighbours fun(t: gs.Search, c: gs.Config): gs.Config[]
---@field measure fun(t: gs.Search, list: gs.Config[]): gs.Result[]
---@field predict fun(t: gs.Search, list: gs.Config[]): gs.Prediction[]
---@field priors fun(t: gs.Search): gs.Prior[]
---@field best fun(t: gs.Search): gs.Result?
---@field remaining fun(t: gs.Search): number, number
---@field random fun(t: gs.Search, m?: integer, n?: integer): number
---@field shape fun(t: gs.Search, c: gs.Config): integer?, integer?
---@field run fun(t: gs.Search, strategy: string|fun(t: gs.Search), budget?: integer|gs.Budget): gs.Result?

---@class gs.Backward
---@field job string Another job of the bundle. Its arguments are this job's, and gradients, by name.
---@field gradients? table<string, string> The name of an argument's gradient. The default for x is dx, d_x or grad_x.

---@class gs.Job
---@field name string A C identifier: the prefix of every emitted symbol.
---@field source string|(fun(c: gs.Config): string) Relative to the script. A .m4 source is expanded for each variant.
---@field kernel? string|(fun(c: gs.Config, s: gs.Size): string)
---@field launcher? string|(fun(c: gs.Config, s: gs.Size): string) A host function that takes the arguments and a stream.
---@field libs? string[] What a launcher is linked with: a name such as "cublas", a library's path, or a further source.
---@field sizes? gs.Size[]
---@field size_names? string[]
---@field domain? table<string, gs.Tagged|integer> From gs.between and gs.one_of: all the sizes to serve.
---@field variants? integer The most that serve the domain on one GPU. The default is 8.
---@field params? gs.Tagged[]
---@field specialize? boolean|("block"|"sizes"|"restrict"|"coarsen"|"unroll")[] The default is all of them.
---@field where? (fun(c: gs.Config, s: gs.Size, gpu: gs.Gpu): boolean)[]
---@field baseline? gs.Config|(fun(s: gs.Size, gpu: gs.Gpu): gs.Config)
---@field block? gs.Extents
---@field grid? gs.Extents
---@field shared? integer|(fun(c: gs.Config, s: gs.Size, gpu: gs.Gpu): integer)
---@field cluster? gs.Extents
---@field cooperative? boolean|(fun(c: gs.Config): boolean)
---@field dependent? boolean|(fun(c: gs.Config): boolean)
---@field steps? gs.Step[]|(fun(c: gs.Config): gs.Step[])
---@field args gs.Tagged[]|(fun(s: gs.Size, c: gs.Config, gpu: gs.Gpu): gs.Tagged[])
---@field flags? string[]|(fun(c: gs.Config): string[])
---@field include? string[]
---@field defines? gs.Defines
---@field arch? string
---@field compiler? "nvrtc"|"nvcc"
---@field init? gs.Tagged
---@field reference? gs.Tagged
---@field rival? gs.Tagged A gs.c_reference with `device`, to time beside the winner.
---@field backward? string|gs.Backward The job that gives the gradients.
---@field verify? gs.Tagged A gs.c_reference for the executable, where `reference` is not one.
---@field tolerance? gs.Tolerance
---@field accepts? boolean|(fun(c: gs.Config, s: gs.Size, gpu: gs.Gpu): boolean)
---@field check_sizes? gs.Size[]
---@field checks? gs.Checks
---@field work? {bytes?: number, flops?: number}|(fun(s: gs.Size): {bytes?: number, flops?: number})
---@field search? string|fun(t: gs.Search)
---@field budget? gs.Budget
---@field objective? "time"|"energy"|("time"|"energy")[]|(fun(result: gs.Result): number)
---@field energy? boolean Measure energy whatever the objective.
---@field flush? boolean False leaves the L2 cache warm between samples.
---@field timing? "events"|"graph"
---@field main? string
---@field captured? string The folder of a program's data, as `gridsmith init --capture` writes it.

local gs = {}

---@type table<string, string> The values of --set key=value.
gs.options = native.options

---@type "cuda"|"host" So that a script can choose small sizes for the CPU.
gs.device = native.device

---@param job gs.Job
---@return gs.Tagged
function gs.job(job) return check.tag("job", { fields = job }) end

---A tunable parameter. It reaches the source as a macro unless `macro` is false.
---@param name string
---@param values gs.Value[]
---@param options? {macro: boolean}
---@return gs.Tagged
function gs.param(name, values, options)
  return check.tag("param", { name = name, values = values, options = options })
end

---@param first integer
---@param last integer
---@param step? integer
---@return integer[]
function gs.range(first, last, step)
  step = step or 1
  check.that(
    math.type(first) and math.type(last) and math.type(step) and step ~= 0,
    nil,
    "gs.range takes first, last and a step that is not 0"
  )
  check.that(
    (last - first) / step < check.MAX_VALUES,
    nil,
    "gs.range gives more than %d values; take a larger step",
    check.MAX_VALUES
  )
  local values = {}
  for value = first, last, step do
    values[#values + 1] = value
  end
  return values
end

---The values of one size in a `domain`.
---@param first integer
---@param last integer
---@param multiple? integer
---@return gs.Tagged
function gs.between(first, last, multiple)
  return check.tag("span", { first = first, last = last, multiple = multiple })
end

---An axis of a `domain` with a few names or numbers, such as types. Each is compiled and tuned apart.
---@param ... string|integer
---@return gs.Tagged
function gs.one_of(...)
  local values = { ... }
  return check.tag("choice", { values = #values == 1 and type(values[1]) == "table" and values[1] or values })
end

---The stride of a buffer that has a shape, in elements. Reading it lets the caller stride that axis.
---@param name string
---@param axis integer From 1, the outermost.
---@return integer
function gs.stride(name, axis) return layout.stride(name, axis) end

---Sizes from a CSV file, with a column for each name, and perhaps one for `weight`.
---@param path string
---@return gs.Size[]
function gs.sizes(path) return sizes.read(path) end

---The powers of two from `first` to `last`.
---@param first integer
---@param last integer
---@return integer[]
function gs.pow2(first, last)
  check.that(math.type(first) and math.type(last), nil, "gs.pow2 takes a first and a last number")
  local values = {}
  for exponent = 0, 62 do
    if first <= 1 << exponent and 1 << exponent <= last then values[#values + 1] = 1 << exponent end
  end
  return values
end

---@alias gs.Shape integer|integer[] A count, or the extents of an array, the outermost first.
---@alias gs.Buffer fun(name: string, type: gs.Type, shape: gs.Shape, fill?: gs.Fill|gs.BufferOptions, more?: gs.BufferOptions): gs.Tagged

---@param role string
---@return gs.Buffer
local function buffer(role)
  return function(name, element, count, fill, options)
    if not options and type(fill) == "table" and not getmetatable(fill) and type(next(fill)) == "string" then
      fill, options = nil, fill
    end
    return check.tag(
      "argument",
      { role = role, name = name, type = element, count = count, fill = fill, options = options }
    )
  end
end

---A buffer that the kernel must not change.
gs.input = buffer "input"
---A buffer that the kernel must write in full. It is poisoned before the check.
gs.output = buffer "output"
---A buffer that is restored before every launch, untimed.
gs.inout = buffer "inout"
---Workspace, whose count may depend on `c`. With a fill it is reset inside the launch.
gs.scratch = buffer "scratch"
---A __constant__ or __device__ variable, which has no place in the kernel's parameter list.
gs.constant = buffer "constant"

---A run-time argument of the artefact. `value` is used while tuning.
---@param name string
---@param element gs.Type
---@param value number|boolean|number[] Two numbers for a complex type.
---@param options? gs.ScalarOptions
---@return gs.Tagged
function gs.scalar(name, element, value, options)
  return check.tag("argument", { role = "scalar", name = name, type = element, fill = value, options = options })
end

---An argument computed from `s`, `c` and `gpu`, which the artefact's caller never passes.
---@param name string
---@param element gs.Type
---@param expression number
---@param options? {reinterpret: boolean}
---@return gs.Tagged
function gs.derived(name, element, expression, options)
  return check.tag("argument", { role = "derived", name = name, type = element, fill = expression, options = options })
end

---A C struct, passed by value. Its fields are any arguments but constants.
---@param name string
---@param fields gs.Tagged[]
---@return gs.Tagged
function gs.struct(name, fields) return check.tag("argument", { role = "struct", name = name, fields = fields }) end

---A CUtensorMap, passed by value.
---@param name string
---@param over string|gs.Tagged An earlier buffer's name, or a buffer that the kernel gets only through this.
---@param options gs.TensorOptions
---@return gs.Tagged
function gs.tensor_map(name, over, options)
  return check.tag("argument", { role = "tensor_map", name = name, buffer = over, options = options })
end

---A cudaTextureObject_t.
---@param name string
---@param over string|gs.Tagged As for gs.tensor_map.
---@param options? gs.TextureOptions
---@return gs.Tagged
function gs.texture(name, over, options)
  return check.tag("argument", { role = "texture", name = name, buffer = over, options = options })
end

---The error's norm may be `rel` of the reference's, and nothing may be NaN or unwritten.
---@param rel number
---@return gs.Tagged
function gs.norm(rel) return check.tag("comparison", { comparison = "norm", rel = rel }) end

---The same elements, in any order.
---@return gs.Tagged
function gs.unordered() return check.tag("comparison", { comparison = "unordered" }) end

---Only the sum of the elements counts, so an output's count may depend on `c`.
---@return gs.Tagged
function gs.total() return check.tag("comparison", { comparison = "total" }) end

---`int name(const T *got, const T *want, size_t count)`, which gives 0 to refuse an output.
---@param file string
---@param name string
---@param options? gs.COptions
---@return gs.Tagged
function gs.c_compare(file, name, options)
  return check.tag("comparison", { comparison = "function", file = file, name = name, options = options })
end

---Uniform values from `low` to `high`, seeded by the argument's name.
---@param low number
---@param high number
---@return gs.Tagged
function gs.random(low, high) return check.tag("fill", { kind = "random", low = low, high = high }) end

---0, 1, 2 and so on.
---@return gs.Tagged
function gs.iota() return check.tag("fill", { kind = "iota" }) end

---A .npy file, or the bare elements under any other name.
---@param path string
---@return gs.Tagged
function gs.file(path) return check.tag("fill", { kind = "data", file = path }) end

---The buffer's data in the job's `captured` folder, none of which is shipped. With a range, the checks
---also try random values within it, and so does any size that was not captured.
---@param low? number
---@param high? number
---@return gs.Tagged
function gs.captured(low, high)
  return check.tag("fill", { kind = (low or high) and "random" or "data", low = low, high = high, is_captured = true })
end

---A C function that takes the arguments in order, less scratch, and writes the right outputs.
---@param file string
---@param name string
---@param options? gs.ReferenceOptions
---@return gs.Tagged
function gs.c_reference(file, name, options)
  return check.tag("reference", { kind = "c", file = file, name = name, options = options })
end

---A function that takes arguments and sizes by name, buffers as NumPy arrays, and returns the outputs.
---@param file string
---@param name string
---@param options? {params: string[]}
---@return gs.Tagged
function gs.python_reference(file, name, options)
  return check.tag("reference", { kind = "python", file = file, name = name, options = options })
end

---A C function with the reference's parameters, which fills related inputs together.
---@param file string
---@param name string
---@param options? gs.COptions
---@return gs.Tagged
function gs.c_init(file, name, options) return check.tag("init", { file = file, name = name, options = options }) end

---A function that takes arguments, sizes and `seed` by name, and fills or returns related inputs.
---@param file string
---@param name string
---@return gs.Tagged
function gs.python_init(file, name) return check.tag("init", { kind = "python", file = file, name = name }) end

---A plain kernel whose outputs are taken as right.
---@param step gs.KernelReference
---@return gs.Tagged
function gs.kernel_reference(step) return check.tag("reference", { kind = "kernel", step = step }) end

---The right contents of each output, by its name.
---@param outputs table<string, gs.Fill>|(fun(s: gs.Size): table<string, gs.Fill>)
---@return gs.Tagged
function gs.expect(outputs) return check.tag("reference", { kind = "files", outputs = outputs }) end

---@type fun(a: integer, b: integer): integer The quotient, rounded up.
gs.ceil_div = symbolic.ceil_div
---@type fun(...: integer): integer
gs.min = symbolic.min
---@type fun(...: integer): integer
gs.max = symbolic.max
---@type fun(condition: boolean, yes: integer, no: integer): integer
gs.select = symbolic.select
---@type fun(divisor: integer, value: integer): boolean Whether `divisor` divides `value`.
gs.divides = symbolic.divides
---@type fun(value: integer, limit: integer): boolean
gs.at_most = symbolic.at_most
---@type fun(a: integer, b: integer): boolean
gs.equal = symbolic.equal
---@type fun(...: boolean): boolean
gs.all = symbolic.all

-- Lua drops an argument too many without a word. A nil, as some calls return last, is let pass.
for name, own in pairs(gs) do
  local info = type(own) == "function" and debug.getinfo(own, "u")
  if info and not info.isvararg then
    gs[name] = function(...)
      if select("#", ...) > info.nparams and select(info.nparams + 1, ...) ~= nil then
        check.that(false, nil, "gs.%s takes %d arguments, and is given %d", name, info.nparams, select("#", ...))
      end
      return own(...)
    end
  end
end

return check.strict(gs, "gs")
