local gs = require "gridsmith"

local function threads(c) return c.BLOCK_M // c.THREAD_M * (c.BLOCK_N // c.THREAD_N) end
local function shared(c) return 4 * c.BUFFERS * c.BLOCK_K * (c.BLOCK_M + 4 + c.BLOCK_N) end

local sizes = { {m = 4096, n = 4096, k = 4096}, {m = 256, n = 256, k = 256}, {m = 4096, n = 4096, k = 32} }
if gs.device == "host" then sizes = { {m = 64, n = 72, k = 32} } end
if gs.options.n then sizes = { {m = gs.options.n, n = gs.options.n, k = gs.options.n} } end

local domain = gs.options.domain and { m = gs.between(32, 4096), n = gs.between(32, 4096), k = gs.between(32, 4096) }

return gs.job {
  name   = "matmul",
  source = "../kernels/matmul.cu",
  kernel = "matmul",
  sizes  = not domain and sizes or nil,
  domain = domain,
  variants = domain and 12,
  specialize = not domain and nil, -- off over a domain, where it costs time and this kernel has little to gain
  size_names = {"m", "n", "k"},

  params = {
    gs.param("BLOCK_M", gs.pow2(16, 256)),
    gs.param("BLOCK_N", gs.pow2(32, 256)),
    gs.param("BLOCK_K", {8, 16, 32}),
    gs.param("THREAD_M", {4, 8, 16}),
    gs.param("THREAD_N", {4, 8, 16}),
    gs.param("LANES_M", {4, 8}),          -- a warp is LANES_M x (32 / LANES_M) threads
    gs.param("VEC", {1, 4}),              -- floats in one load from global memory
    gs.param("BUFFERS", {1, 2}),
    gs.param("RESIDENT", {1, 2, 3}),      -- blocks that must fit on an SM, which caps the registers
    gs.param("BY_COLUMN", {false, true}), -- the order of the multiply-adds
  },
  where = {
    function(c) return c.BLOCK_M % (c.LANES_M * c.THREAD_M) == 0 end,
    function(c) return c.BLOCK_N % (32 // c.LANES_M * c.THREAD_N) == 0 end,
    function(c) return threads(c) <= 512 and c.THREAD_M * c.THREAD_N <= 128 end,
    function(c) return math.min(c.BLOCK_M, c.BLOCK_N) * c.BLOCK_K >= threads(c) * c.VEC end,
    function(c) -- the sums, the operands and the slab in flight must fit in registers
      local in_flight = (c.BLOCK_M + c.BLOCK_N) * c.BLOCK_K / threads(c)
      local registers = c.THREAD_M * c.THREAD_N + 2 * (c.THREAD_M + c.THREAD_N) + in_flight + 12
      return in_flight <= 64 and registers <= math.min(255, 65536 / (threads(c) * c.RESIDENT))
    end,
  },
  baseline = { BLOCK_M = 64, BLOCK_N = 64, BLOCK_K = 8, THREAD_M = 4, THREAD_N = 4, LANES_M = 4, VEC = 1, BUFFERS = 1,
               RESIDENT = 1, BY_COLUMN = false },
  budget = { evals = 300 },

  block  = threads,
  grid   = function(c, s) return gs.ceil_div(s.n, c.BLOCK_N), gs.ceil_div(s.m, c.BLOCK_M) end,
  shared = shared,

  args = function(s) return {
    gs.output("c", "f32", s.m * s.n),
    gs.input("a", "f32", s.m * s.k, gs.random(0, 1)),
    gs.input("b", "f32", s.k * s.n, gs.random(0, 1)),
    gs.derived("m", "i32", s.m),
    gs.derived("n", "i32", s.n),
    gs.derived("k", "i32", s.k),
  } end,

  -- One core would take half a minute over the largest size, so tuning checks against a plain kernel.
  reference = gs.kernel_reference {
    source = "../kernels/matmul_plain.cu", kernel = "matmul_plain", block = {32, 8},
    grid = function(_, s) return gs.ceil_div(s.n, 32), gs.ceil_div(s.m, 8) end,
  },
  verify = gs.c_reference("../kernels/matmul_ref.c", "matmul_ref"),
  accepts = true,
  work = function(s) return { flops = 2 * s.m * s.n * s.k, bytes = 4 * (s.m * s.k + s.k * s.n + s.m * s.n) } end,
}
