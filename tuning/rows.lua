-- Four jobs at one size, against NumPy.
local gs = require "gridsmith"

local size = { rows = gs.options.rows or 8192, columns = gs.options.columns or 8192 }

return require "parts.rows" {
  sizes = { gs.device == "host" and {rows = 5, columns = 264} or size },
  reference = function(kernel) return gs.python_reference("../kernels/rows_ref.py", kernel) end,
}
