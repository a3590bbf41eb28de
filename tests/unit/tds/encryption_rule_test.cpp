#include "tds/encryption_rule.h"

#include <gtest/gtest.h>

namespace tarn::tds {
namespace {

TEST(EncryptionRule, OnlyLoopbackClientsMayGoWithoutTls) {
  for (const char* local : {"127.0.0.1", "127.200.3.4", "::1", "::ffff:127.0.0.1"}) {
    EXPECT_FALSE(needs_tls(local, false)) << local;
    EXPECT_TRUE(needs_tls(local, true)) << local;
  }
  for (const char* other : {"192.0.2.127", "128.0.0.1", "::ffff:192.0.2.1", "2001:db8::1", "::", "fe80::1%eth0", ""})
    EXPECT_TRUE(needs_tls(other, false)) << other;
}

}  // namespace
}  // namespace tarn::tds
