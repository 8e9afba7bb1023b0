-- Tunes a GEMM from NVIDIA's own package:
--   pip install --no-deps --target out/cutlass nvidia-cutlass==4.2.0.0
--   gridsmith build examples/cutlass/gemm.lua --set cutlass=$PWD/out/cutlass
local gs = require "gridsmith"

local package = assert(gs.options.cutlass, "give --set cutlass=FOLDER, where pip has put nvidia-cutlass")
local cublas = gs.c_reference("../../kernels/gemm_ref.c", "gemm_bf16",
                              { device = true, libs = {"cublas", "cublasLt", "cudart"} })

return gs.job {
  name     = "cutlass_gemm",
  source   = "gemm.cu",
  include  = { package .. "/cutlass_library/source/include" },
  flags    = { "--expt-relaxed-constexpr", "-DNDEBUG" },
  arch     = "sm_90a",
  sizes    = { {m = 4096, n = 4096, k = 4096} },
  size_names = {"m", "n", "k"},

  params = {
    gs.param("PING_PONG", {false, true}),
    gs.param("TILE_ROWS", {128, 256}),
    gs.param("TILE_COLUMNS", {128, 256}),
    gs.param("STAGE_COUNT", {4, 5, 6}),
    gs.param("CLUSTER_ROWS", {1, 2}),
    gs.param("CLUSTER_COLUMNS", {1, 2}),
    gs.param("SWIZZLE", {1, 2, 4, 8}, {macro = false}), -- an argument, so its values share a compilation
  },
  where = {
    function(c) return c.TILE_ROWS * c.TILE_COLUMNS == (c.PING_PONG and 128 or 256) * 128 end, -- fills the registers
    function(c) return c.CLUSTER_ROWS * c.CLUSTER_COLUMNS <= 2 end,
    function(c, _, gpu) -- the stages must leave room for the epilogue
      return c.STAGE_COUNT * (c.TILE_ROWS + c.TILE_COLUMNS) * 128 < gpu.max_shared_per_block - 16384
    end,
  },
  baseline = { PING_PONG = false, TILE_ROWS = 128, TILE_COLUMNS = 256, STAGE_COUNT = 4,
               CLUSTER_ROWS = 1, CLUSTER_COLUMNS = 1, SWIZZLE = 1 },
  search = "exhaustive",

  steps = {
    { launcher = "gemm",
      args = function(_, c) return {"d", "a", "b", "m", "n", "k", gs.derived("swizzle", "i32", c.SWIZZLE)} end },
  },
  args = function(s) return {
    gs.output("d", "bf16", s.m * s.n, { tolerance = {abs = 0.02} }),
    gs.input("a", "bf16", s.m * s.k, gs.random(-1, 1)),
    gs.input("b", "bf16", s.n * s.k, gs.random(-1, 1)),
    gs.derived("m", "i32", s.m),
    gs.derived("n", "i32", s.n),
    gs.derived("k", "i32", s.k),
  } end,

  reference = cublas,
  rival     = cublas,
  work      = function(s) return { flops = 2 * s.m * s.n * s.k } end,
}
