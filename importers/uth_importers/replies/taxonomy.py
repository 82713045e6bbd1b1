"""The label ids that the janitrai/janitr dataset (MIT) allows."""

CLEAN = "clean"
"""Says that nothing was found, so it never becomes an event."""

_FINDINGS = """
    account_compromise adult_nudity affiliate ai_generated ai_generated_reply ai_slop astroturf bot
    child_exploitation civic_misinfo clickbait conspiracy content_farm copypasta dm_spam engagement_bait
    fake_support follow_train giveaway graphic_violence harassment hate illegal_goods impersonation job_scam
    lead_gen low_effort malware manipulated_media misinformation nonconsensual_nudity phishing platform_manipulation
    privacy_doxxing profanity promo pseudoscience ragebait recovery_scam reply_spam romance_scam scam self_harm spam
    spoiler stolen_content threat_violence vaguepost violent_extremism"""

_TOPICS = """
    adult_services ai anime_manga beauty_fashion books celebrity celebrity_gossip comedy_memes consumer_electronics
    crime_truecrime crypto cybersecurity disasters_tragedy elections entertainment environment_climate esports
    family_parenting finance fitness food_drink gambling gaming health home_garden investing language_other
    law_courts local_news marketing_advertising mental_health music news nutrition_diet personal_finance politics
    programming_dev real_estate relationships_dating religion shopping_deals social_issues sports startups_vc
    technology travel tv_movies war_conflict world_news"""

LABELS = frozenset([CLEAN, *_FINDINGS.split(), *(f"topic_{topic}" for topic in _TOPICS.split())])
