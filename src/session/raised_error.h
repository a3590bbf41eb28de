#pragma once

#include <span>

#include "base/error.h"
#include "types/value.h"

// The errors that users raise themselves.
namespace tarn::session {

/// From THROW's number, text and state.
Error thrown_error(std::span<const Value> arguments);
/// From RAISERROR's text, severity, state and the values for its placeholders.
Error raised_error(std::span<const Value> arguments, bool with_log);

inline constexpr int first_user_error = 50000;

/// THROW ends the batch but leaves the transaction open.
inline bool is_from_throw(const Error& error) {
  return error.number >= first_user_error && error.aborts == Aborts::Batch;
}
/// RAISERROR ends nothing, even under XACT_ABORT.
inline bool is_from_raiserror(const Error& error) { return error.number >= first_user_error && !is_from_throw(error); }

}  // namespace tarn::session
