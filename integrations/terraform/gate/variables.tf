variable "gate" {
  description = "The gate to ask: format, start, stop, restart, ready, migrate, rollback, finalize, upgrade or retire."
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

variable "hosts" {
  description = "Hosts whose facts are taken now, each as NAME, NAME:CONFIG or @FILE. Without a config, they are judged as a cluster."
  type        = list(string)
  default     = []
}

variable "via" {
  description = "How the program reaches those hosts, such as \"ssh {} sudo -n kafka-preflight\"."
  type        = string
  default     = null
}

variable "wait" {
  description = "Ask again for up to this many seconds, while only findings that may pass by waiting stand in the way."
  type        = number
  default     = null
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
