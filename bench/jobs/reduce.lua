local gs = require "gridsmith"

local function blocks(c, s) return gs.ceil_div(s.n, c.block_size_x * c.ITEMS) end

return gs.job {
  name   = "reduce",
  source = "reduce.cu",
  kernel = "reduce",
  sizes  = { {n = 1 << 24} },
  params = {
    gs.param("block_size_x", gs.range(64, 512, 64)),
    gs.param("ITEMS", gs.range(2, 16, 2)),
    gs.param("STRIPED", {0, 1}),
    gs.param("RAKING", {0, 1}),
  },
  baseline = { block_size_x = 256, ITEMS = 4, STRIPED = 0, RAKING = 0 },
  block = function(c) return c.block_size_x end,
  grid  = blocks,
  args  = function(s, c) return {
    gs.output("sums", "i32", blocks(c, s), { compare = gs.total() }),
    gs.input("values", "i32", s.n, gs.random(0, 100)), -- larger ones would overflow a block's sum
    gs.derived("n", "i32", s.n),
  } end,
  search = "exhaustive",
  specialize = false, -- the peer has nothing like it
}
