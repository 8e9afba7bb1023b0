local gs = require "gridsmith"

return gs.job {
  name   = "small",
  source = "small.cu",
  kernel = "small",
  sizes  = { {n = 1 << 24} },
  params = {
    gs.param("block_size_x", gs.range(32, 1024, 32)),
    gs.param("ITEMS", gs.range(1, 8)),
    gs.param("STRIDED", {0, 1}),
    gs.param("SALT", gs.range(1, tonumber(gs.options.times or 1))),
  },
  block = function(c) return c.block_size_x end,
  grid  = function(c, s) return gs.ceil_div(s.n, c.block_size_x * c.ITEMS) end,
  args  = function(s) return {
    gs.output("c", "f32", s.n), gs.input("a", "f32", s.n), gs.input("b", "f32", s.n), gs.derived("n", "i32", s.n),
  } end,
  reference = gs.c_reference("small_ref.c", "small_ref"),
  search = "exhaustive",
  specialize = false, -- the peer has nothing like it
}
