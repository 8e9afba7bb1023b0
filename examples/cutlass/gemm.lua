-- Tunes a GEMM from NVIDIA's own package:
--   pip install --no-deps --target out/cutlass nvidia-cutlass==4.2.0.0
--   gridsmith build examples/cutlass/gemm.lua --set cutlass=$PWD/out/cutlass
local gs = require "gridsmith"

local package = assert(gs.options.cutlass, "give --set cutlass=FOLDER, where pip has put nvidia-cutlass")
local cublas = gs.c_reference("../../kernels/gemm_ref.c", "gemm_bf16",
                              { device = true, libs = {"cublas", "cublasLt", "cudart"} })

local function shared(c) return c.STAGE_COUNT * (c.TILE_ROWS + c.TILE_COLUMNS) * 128 + 1024 end
local function round_up(tiles, cluster) return gs.ceil_div(tiles, cluster) * cluster end

-- As CuTe would encode it: each block of a cluster loads a share of the tile that they have in common.
local function operand(name, s, rows, share)
  return gs.tensor_map(name .. "_map", gs.input(name, "bf16", rows * s.k, gs.random(-1, 1)),
                       { shape = {s.k, rows, 1}, box = {64, share, 1}, swizzle = 128, promotion = 128 })
end

return gs.job {
  name    = "cutlass_gemm",
  source  = "gemm.cu",
  include = { package .. "/cutlass_library/source/include" },
  flags   = { "-default-device", "-DNDEBUG" },
  arch    = "sm_90a",
  sizes   = { {m = 4096, n = 4096, k = 4096} },
  size_names = {"m", "n", "k"},

  params = {
    gs.param("TILE_ROWS", {64, 128}),
    gs.param("TILE_COLUMNS", {64, 128, 256}),
    gs.param("STAGE_COUNT", {3, 4, 6}),
    gs.param("CLUSTER_ROWS", {1, 2}),
    gs.param("CLUSTER_COLUMNS", {1, 2}),
  },
  where = {
    function(c, _, gpu) return shared(c) <= gpu.max_shared_per_block end,
    function(c) return c.TILE_ROWS * c.TILE_COLUMNS <= 128 * 128 end, -- one warpgroup holds the sums
  },
  baseline = { TILE_ROWS = 128, TILE_COLUMNS = 128, STAGE_COUNT = 4, CLUSTER_ROWS = 1, CLUSTER_COLUMNS = 1 },

  args = function(s, c) return {
    gs.scratch("params", "u8", 1024, { align = 256 }),
    gs.output("d", "bf16", s.m * s.n, { tolerance = {abs = 0.02} }),
    operand("a", s, s.m, c.TILE_ROWS // c.CLUSTER_COLUMNS),
    operand("b", s, s.n, c.TILE_COLUMNS // c.CLUSTER_ROWS),
    gs.derived("m", "i32", s.m),
    gs.derived("n", "i32", s.n),
    gs.derived("k", "i32", s.k),
  } end,

  steps = {
    { kernel = "describe", prepare = true, block = 1, grid = 1 },
    { kernel = "gemm", args = {"params"}, block = 256, shared = shared,
      cluster = function(c) return c.CLUSTER_ROWS, c.CLUSTER_COLUMNS end,
      grid = function(c, s)
        return round_up(gs.ceil_div(s.m, c.TILE_ROWS), c.CLUSTER_ROWS),
               round_up(gs.ceil_div(s.n, c.TILE_COLUMNS), c.CLUSTER_COLUMNS)
      end },
  },

  reference = cublas,
  rival     = cublas,
  work      = function(s) return { flops = 2 * s.m * s.n * s.k } end,
}
