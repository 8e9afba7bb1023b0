local gs = require "gridsmith"

return gs.job {
  name   = "transpose",
  source = "../kernels/transpose.cu",
  kernel = "transpose",
  sizes  = { gs.device == "host" and {rows = 100, columns = 130} or {rows = 8192, columns = 8192} },
  size_names = {"rows", "columns"},

  params = {
    gs.param("TILE", {16, 32, 64}),
    gs.param("BLOCK_X", {16, 32, 64}),
    gs.param("BLOCK_Y", gs.pow2(2, 32)),
    gs.param("PAD", {0, 1}),
    gs.param("DOWNWARD", {false, true}), -- whether successive blocks go down the input or across it
  },
  where = {
    function(c) return c.BLOCK_X <= c.TILE and c.BLOCK_Y <= c.TILE end,
    function(c) return c.BLOCK_X * c.BLOCK_Y >= 64 and c.BLOCK_X * c.BLOCK_Y <= 1024 end,
  },
  baseline = { TILE = 32, BLOCK_X = 32, BLOCK_Y = 32, PAD = 0, DOWNWARD = false },

  block = function(c) return c.BLOCK_X, c.BLOCK_Y end,
  grid  = function(c, s)
    local across, down = gs.ceil_div(s.columns, c.TILE), gs.ceil_div(s.rows, c.TILE)
    if c.DOWNWARD then return down, across end
    return across, down
  end,

  args = function(s) return {
    gs.output("out", "f32", s.rows * s.columns),
    gs.input("in", "f32", s.rows * s.columns, gs.random(-1, 1)),
    gs.derived("rows", "i32", s.rows),
    gs.derived("columns", "i32", s.columns),
  } end,

  reference = gs.c_reference("../kernels/transpose_ref.c", "transpose_ref"),
  tolerance = { rel = 0, abs = 0 },
  accepts = true,
  work = function(s) return { bytes = 8 * s.rows * s.columns } end,
}
