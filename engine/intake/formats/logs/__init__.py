"""The logs of a job: what NCCL's watchdog, Python and the launchers print when it fails."""

#: The kinds of message that a healthy job prints.
BEFORE_FAILURE = ("start", "communicator", "launcher", "warning")
FROM_GLOO = "gloo/transport"
