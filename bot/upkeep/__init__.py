"""The care of stored data: backups, exports, retention and erasure."""
