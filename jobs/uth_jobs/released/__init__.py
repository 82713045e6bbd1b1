"""What only the callers of earlier releases need. Nothing imports it: uth_idl/moved.py leads here."""
