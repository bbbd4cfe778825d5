"""What does the volume under the surface cost to compute, and how well does M predict it?"""
