-- One family's job, over a source in which MUTANT = 0 is the right kernel. It is written as a careless user would:
-- few fills are stated, scalars are tuned where they do nothing, and the tuned size leaves no block part empty.
local gs = require "gridsmith"

local BLOCK, TILE = 128, 16
local VECTOR, MATRIX = { n = 4096 }, { rows = 32, columns = 256 }

local function vector(name, s) return gs.input(name, "f32", s.n) end
local function matrix(s, element) return gs.input("x", element or "f32", s.rows * s.columns) end
local function size(s, name) return gs.derived(name, "i32", s[name]) end
local function by_element(_, s) return gs.ceil_div(s.n, BLOCK) end
local function by_row(_, s) return s.rows end

local families = {}

families.map = { size = VECTOR, grid = by_element, args = function(s) return {
  gs.output("y", "f32", s.n), vector("x", s), gs.scalar("alpha", "f32", 1), gs.scalar("beta", "f32", 0), size(s, "n"),
} end }

families.reduction = { size = MATRIX, grid = by_row, args = function(s) return {
  gs.output("most", "f32", s.rows), gs.output("total", "f32", s.rows), matrix(s), size(s, "rows"), size(s, "columns"),
} end }

families.scan = { size = MATRIX, grid = by_row, args = function(s) return {
  gs.output("y", "i32", s.rows * s.columns), matrix(s, "i8"), size(s, "rows"), size(s, "columns"),
} end }

families.stencil = { size = VECTOR, grid = by_element, args = function(s) return {
  gs.output("y", "f32", s.n), vector("x", s), gs.scalar("alpha", "f32", 1), size(s, "n"),
} end }

families.gemm = {
  size = { m = 32, n = 32, k = 32 }, block = { TILE, TILE },
  grid = function(_, s) return gs.ceil_div(s.n, TILE), gs.ceil_div(s.m, TILE) end,
  args = function(s) return {
    gs.inout("c", "f32", s.m * s.n), gs.input("a", "f32", s.m * s.k), gs.input("b", "f32", s.k * s.n),
    gs.scalar("alpha", "f32", 1), gs.scalar("beta", "f32", 0), size(s, "m"), size(s, "n"), size(s, "k"),
  } end,
}

families.softmax = {
  size = MATRIX, grid = function(_, s) return gs.ceil_div(s.rows, BLOCK // 32) end,
  args = function(s) return {
    gs.output("y", "f32", s.rows * s.columns), matrix(s), gs.scalar("scale", "f32", 1),
    size(s, "rows"), size(s, "columns"),
  } end,
}

families.normalisation = { size = MATRIX, grid = by_row, args = function(s) return {
  gs.output("y", "f32", s.rows * s.columns), matrix(s), gs.input("weight", "f32", s.columns),
  gs.input("bias", "f32", s.columns), gs.scalar("epsilon", "f32", 1e-9), size(s, "rows"), size(s, "columns"),
} end }

families.histogram = { size = VECTOR, grid = 8, args = function(s) return {
  gs.inout("counts", "i32", 256, gs.random(0, 9)), gs.input("x", "u8", s.n), size(s, "n"),
} end }

families.gather = { size = VECTOR, grid = by_element, args = function(s) return {
  gs.output("y", "f32", s.n), vector("x", s), gs.input("at", "i32", s.n, gs.random(-1, s.n - 1)),
  gs.scalar("scale", "f32", 1), gs.scalar("negate", "bool", false), size(s, "n"),
} end }

families.transpose = {
  size = MATRIX, block = { TILE, TILE },
  grid = function(_, s) return gs.ceil_div(s.columns, TILE), gs.ceil_div(s.rows, TILE) end,
  args = function(s) return {
    gs.output("y", "f32", s.rows * s.columns), matrix(s), size(s, "rows"), size(s, "columns"),
  } end,
}

families.argmax = {
  size = { rows = 256, columns = 32 }, grid = function(_, s) return gs.ceil_div(s.rows, BLOCK) end,
  args = function(s) return { gs.output("y", "i32", s.rows), matrix(s), size(s, "rows"), size(s, "columns") } end,
}

local name = gs.options.family
local family = families[name]

return gs.job {
  specialize = false,
  name = name, source = gs.options.source, kernel = name, defines = { BLOCK = BLOCK, TILE = TILE },
  sizes = { family.size }, accepts = true,
  params = { gs.param("MUTANT", gs.range(0, tonumber(gs.options.mutants))) },
  baseline = { MUTANT = 0 },
  objective = function(r) return 100 - r.config.MUTANT end, -- a fault wins, as one that does less work would
  block = family.block or BLOCK, grid = family.grid, args = family.args,
  reference = gs.c_reference("references.c", name),
}
