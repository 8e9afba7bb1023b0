local gs = require "gridsmith"

local function shared(c)
  local stages, chunks = c.STAGES * (64 * c.WARPGROUPS + c.TILE_N) * 128, c.WARPGROUPS * 4 * 2 * 2048
  return stages + chunks + 16 * c.STAGES + 1024 -- the barriers, and room to align
end

local function matrix(name, buffer, columns, rows, box)
  return gs.tensor_map(name, buffer, { shape = {columns, rows}, box = box, swizzle = 128, promotion = 128 })
end

local function gemm(element, bytes, check)
  local cublas = gs.c_reference("../kernels/gemm_ref.c", "gemm_" .. element,
                                { device = true, libs = {"cublas", "cublasLt", "cudart"} })
  return gs.job {
    name    = "gemm_" .. element,
    source  = "../kernels/gemm.cu.m4",
    kernel  = "gemm",
    arch    = "sm_90a",
    defines = { BYTES = bytes },
    sizes   = { {m = 4096, n = 4096, k = 4096}, {m = 8192, n = 8192, k = 8192} },
    size_names = {"m", "n", "k"},

    params = {
      gs.param("WARPGROUPS", {1, 2}),
      gs.param("TILE_N", {128, 192, 256}),
      gs.param("STAGES", {3, 4, 5, 6}),
      gs.param("CLUSTER", {1, 2}),
      gs.param("BAND", {1, 4, 8, 16}),
    },
    where = { function(c, _, gpu) return shared(c) <= gpu.max_shared_per_block end },
    baseline = { WARPGROUPS = 2, TILE_N = 128, STAGES = 3, CLUSTER = 1, BAND = 1 },

    block   = function(c) return 128 * c.WARPGROUPS + 32 end,
    cluster = function(c) return c.CLUSTER end,
    shared  = shared,
    grid    = function(c, s, gpu)
      local tiles = gs.ceil_div(s.m, 64 * c.WARPGROUPS * c.CLUSTER) * gs.ceil_div(s.n, c.TILE_N)
      return gs.min(tiles, gpu.sm_count // c.CLUSTER) * c.CLUSTER
    end,

    args = function(s, c) return {
      matrix("c_map", gs.output("c", "bf16", s.m * s.n, check), s.n, s.m, {64, 16}),
      matrix("a_map", gs.input("a", element, s.m * s.k, gs.random(-1, 1)), s.k, s.m, {128 // bytes, 64 * c.WARPGROUPS}),
      matrix("b_map", gs.input("b", element, s.n * s.k, gs.random(-1, 1)), s.k, s.n,
             {128 // bytes, c.TILE_N // c.CLUSTER}),
      gs.derived("m", "i32", s.m),
      gs.derived("n", "i32", s.n),
      gs.derived("k", "i32", s.k),
    } end,

    reference = cublas,
    rival     = cublas,
    accepts   = function(_, s) return gs.all(gs.divides(16, s.n), gs.divides(16, s.k), gs.at_most(16, s.k)) end,
    work      = function(s) return { flops = 2 * s.m * s.n * s.k } end,
  }
end

return {
  gemm("bf16", 2, { tolerance = {abs = 0.02} }), -- a sum of thousands of terms may come close to 0
  gemm("e4m3", 1, { compare = gs.norm(0.01) }),  -- the tensor cores keep fewer bits of such a sum
}
