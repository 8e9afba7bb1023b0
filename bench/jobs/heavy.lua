local gs = require "gridsmith"

return gs.job {
  name   = "heavy",
  source = "heavy.cu",
  kernel = "heavy",
  sizes  = { {n = 3072} }, -- which every tile divides
  params = {
    gs.param("block_size_x", {16, 32, 48, 64, 128}),
    gs.param("block_size_y", {1, 2, 4, 8}),
    gs.param("TILE_X", {1, 2}),
    gs.param("TILE_Y", {1, 2, 3}),
    gs.param("READ_ONLY", {0, 1}),
  },
  baseline = { block_size_x = 32, block_size_y = 4, TILE_X = 1, TILE_Y = 1, READ_ONLY = 0 },
  block = function(c) return c.block_size_x, c.block_size_y end,
  grid  = function(c, s) return s.n // (c.block_size_x * c.TILE_X), s.n // (c.block_size_y * c.TILE_Y) end,
  args  = function(s) return {
    gs.output("out", "f32", s.n * s.n), gs.input("in", "f32", (s.n + 14) * (s.n + 14)), gs.input("filter", "f32", 225),
    gs.derived("n", "i32", s.n),
  } end,
  search = "exhaustive",
  specialize = false, -- the peer has nothing like it
}
