#include "scalar/rows.h"

#include <algorithm>

namespace tarn::scalar {

bool may_hold_nulls(std::span<const ColumnView> columns) {
  return std::ranges::any_of(columns, [](const ColumnView& column) { return column.validity != nullptr; });
}

bool any_is_null(std::span<const ColumnView> columns, size_t row) {
  return std::ranges::any_of(columns, [row](const ColumnView& column) { return column.is_null(row); });
}

Kernel::Body always(Value value) {
  return [value = std::move(value)](std::span<const ColumnView>, size_t rows, ColumnWriter& result) {
    for (size_t row = 0; row < rows; ++row) result.set_value(row, value);
  };
}

}  // namespace tarn::scalar
