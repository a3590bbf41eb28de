#pragma once

#include "tsql/environment.h"

namespace tarn::tsql {

/// A computed column's value, in which column i stands for the stored value of the table's column i. Whoever writes
/// the row, it uses the default DATEFIRST and DATEFORMAT. Throws if it depends on more than the row's plain columns.
engine::ExpressionPtr bind_computation(const catalog::Table& table, const catalog::Column& column,
                                       Environment& environment);

}  // namespace tarn::tsql
