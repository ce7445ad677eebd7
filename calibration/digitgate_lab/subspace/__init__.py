"""The four-finger paper (Pavešić, Ribarić and Grad): training its methods, and running its experiments."""
