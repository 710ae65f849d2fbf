variable "gate" {
  description = "The gate to ask: format, start, stop, restart, migrate, rollback, finalize or upgrade."
  type        = string
}

variable "config" {
  description = "The node's server.properties or zoo.cfg. Without it and without facts, the node is discovered."
  type        = string
  default     = null
}

variable "facts" {
  description = "Saved facts files, or folders of them, to judge in place of a live node."
  type        = list(string)
  default     = []
}

variable "arguments" {
  description = "More options, such as [\"--phase\", \"dual-write\"]."
  type        = list(string)
  default     = []
}

variable "command_prefix" {
  description = "How to reach the node, such as [\"ssh\", \"broker-4\", \"sudo\"]. Empty for this machine."
  type        = list(string)
  default     = []
}

variable "program" {
  description = "Where kafka-preflight is, on the machine that runs it."
  type        = string
  default     = "kafka-preflight"
}
