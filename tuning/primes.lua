local gs = require "gridsmith"

return gs.job {
  name   = "primes",
  source = "../kernels/primes.cu",
  kernel = "primes",
  sizes  = { {n = gs.device == "host" and 20000 or 4000000} },

  params = {
    gs.param("BLOCK_X", gs.pow2(8, 1024)),
    gs.param("BLOCK_Y", {1, 2, 4}),
    gs.param("GRID_X", gs.device == "host" and {1, 3} or {66, 132, 264, 528, 1056, 2048, 4096, 8192}, {macro = false}),
    gs.param("GRID_Y", {1, 2, 4, 8}, {macro = false}),
  },
  where = { function(c) return c.BLOCK_X * c.BLOCK_Y >= 32 and c.BLOCK_X * c.BLOCK_Y <= 1024 end },
  baseline = { BLOCK_X = 256, BLOCK_Y = 1, GRID_X = gs.device == "host" and 1 or 1056, GRID_Y = 1 },

  block = function(c) return c.BLOCK_X, c.BLOCK_Y end,
  grid  = function(c) return c.GRID_X, c.GRID_Y end,

  args = function(s) return {
    gs.output("is_prime", "u8", s.n + 1, {align = 1}),
    gs.derived("n", "i32", s.n),
  } end,

  reference = gs.c_reference("../kernels/primes_ref.c", "primes_ref"),
  accepts = true,
  check_sizes = { {n = 0}, {n = 2}, {n = 25}, {n = 9973} },
}
