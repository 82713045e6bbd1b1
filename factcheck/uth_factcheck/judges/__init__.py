"""What weighs the evidence: the two engines that drive a language model, and the local judge."""
