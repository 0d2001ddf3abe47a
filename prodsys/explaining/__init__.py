"""Why a fact holds, and why a fact or a rule does not."""
