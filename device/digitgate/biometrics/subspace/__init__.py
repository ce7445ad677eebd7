"""The four-finger paper (Pavešić, Ribarić and Grad) at the door: PCA, MDF and RD-LDA."""
