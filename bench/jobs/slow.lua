local gs = require "gridsmith"

return gs.job {
  name   = "slow",
  source = "slow.cu",
  kernel = "slow",
  sizes  = { {n = 1 << 22} },
  params = { gs.param("block_size_x", gs.range(32, 1024, 32)), gs.param("ITEMS", gs.range(1, 6)) },
  baseline = { block_size_x = 256, ITEMS = 1 },
  block = function(c) return c.block_size_x end,
  grid  = function(c, s) return gs.ceil_div(s.n, c.block_size_x * c.ITEMS) end,
  args  = function(s) return {
    gs.output("out", "f32", s.n), gs.input("in", "f32", s.n), gs.derived("n", "i32", s.n),
  } end,
  search = "exhaustive",
  specialize = false, -- the peer has nothing like it
}
