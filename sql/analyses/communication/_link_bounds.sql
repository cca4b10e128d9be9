-- summary: When a transfer's time points at its link.

-- Peers may have somewhat more to send, but seldom several times as much.
CREATE MACRO _is_slow_link(transfer_ns, usual_ns) AS transfer_ns >= 3 * usual_ns;
